/* Writes ended jobs' tokens to their comments in slurmdbd. Blocks. */
#ifndef MM_ACCOUNTING_PUBLISH_H
#define MM_ACCOUNTING_PUBLISH_H

#include "accounting/token.h"
#include "record/attempts.h"
#include "slurm/comment.h"
#include "store/layout.h"

#define MM_PUBLISH_BATCH 100
#define MM_OTHER_TEXT "the job's comment has other text; comment-field can choose another field"

/* From the best to the worst. */
enum mm_outcome {
	MM_NOTHING_PENDING,
	MM_PUBLISHED,
	MM_FIELD_TAKEN, /* it holds someone else's text */
	MM_NOT_YET, /* the job runs, or slurmdbd has yet to hear of its end */
	MM_SLURM_FAILED,
	MM_OUTCOMES,
};

struct mm_publication {
	struct mm_commented_job job;
	uint64_t saved_time;
	uint64_t reported_nodes;
	enum mm_outcome outcome;
	const char *reason; /* of that outcome, for the log */
};

bool mm_publish_is_wanted(const struct mm_site *site, const struct mm_job_record *job);

struct mm_publication mm_publication_of(const struct mm_job_record *job);

/*
 * Publish up to MM_PUBLISH_BATCH jobs of one cluster, and set their outcomes. Slurm's commands are
 * found beside `squeue`. Fails if any outcome is MM_SLURM_FAILED.
 */
int mm_publish_ended(const struct mm_site *site, const char *squeue, struct mm_publication *list,
		     size_t count, struct mm_error *error);

/* Log the outcome. If that settles the token, take the job off the pending list. */
void mm_publish_conclude(const struct mm_site *site, const struct mm_publication *item);

#endif
