/* Writes a job's token to its Slurm comment. Blocks. Slurm's commands are found beside `squeue`. */
#ifndef MM_ACCOUNTING_PUBLISH_H
#define MM_ACCOUNTING_PUBLISH_H

#include "accounting/token.h"
#include "record/attempts.h"
#include "store/layout.h"

/* From the best to the worst. */
enum mm_outcome {
	MM_NOTHING_PENDING,
	MM_PUBLISHED,
	MM_FIELD_TAKEN, /* it holds someone else's text */
	MM_NOT_YET, /* the job runs, or slurmdbd has yet to hear of its end */
	MM_SLURM_FAILED,
	MM_OUTCOMES,
};

bool mm_publish_is_wanted(const struct mm_site *site, const struct mm_job_record *job);

/* Through slurmctld, while the job still runs: that way it reaches the completion log too. */
enum mm_outcome mm_publish_running(const char *squeue, const struct mm_job_record *job,
				   struct mm_error *error);

/* Through slurmdbd, after any ending. */
enum mm_outcome mm_publish_ended(const struct mm_site *site, const char *squeue,
				 const struct mm_job_record *job, struct mm_error *error);

/* Remove the job from the pending list, unless it has a later attempt. */
void mm_publish_close(const struct mm_store *store, const struct mm_attempts *all,
		      const struct mm_job_record *job);

#endif
