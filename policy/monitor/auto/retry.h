/* When to consider a retry: at a kill, near the time limit, and at the batch script's end. */
#ifndef MM_MONITOR_AUTO_RETRY_H
#define MM_MONITOR_AUTO_RETRY_H

#include "monitor/state/job.h"

/* A kill, with its finding at `index`. False if the job has no retries, so oom=job acts at once. */
bool mm_retry_note_kill(struct mm_job *job, bool more_would_help, size_t index);

/* At each turn of the loop. */
void mm_retry_work(struct mm_job *job);

/* Whether this ended step must wait. Slurm requeues cleanly only while the script's step lasts. */
bool mm_retry_holds(struct mm_job *job, struct mm_step *step);

/* Whether the job's comment may hold a note that its next attempt needs. */
bool mm_retry_needs_comment(const struct mm_job *job);

/* Before the monitor exits: wait until a requeued job has its new size. */
void mm_retry_finish(struct mm_job *job);

#endif
