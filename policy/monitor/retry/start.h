/* At a batch script's start: reading the job's retry state, and saying why it runs again. */
#ifndef MM_MONITOR_RETRY_START_H
#define MM_MONITOR_RETRY_START_H

#include "monitor/state/job.h"

/* Answer a PREPARE: which of its output files Slurm must not truncate. */
void mm_retry_prepare(struct mm_job *job, const struct mm_message *prepare);

/* Send the step this STARTED; for a script that may be retried, once slurmctld has answered. */
void mm_retry_answer_start(struct mm_job *job, struct mm_step *step, const struct mm_message *start,
			   const struct mm_message *answer);

/* Take the retry state as it stands, and the request that goes with it. */
void mm_retry_adopt(struct mm_job *job, const struct mm_retry_state *retry_state, uint64_t bytes);

/* Where the script's output goes, from its task. */
void mm_retry_take_streams(struct mm_job *job, const struct mm_message *facts);

#endif
