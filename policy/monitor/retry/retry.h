/* When to consider a retry: at a kill, near the time limit, and at the batch script's end. */
#ifndef MM_MONITOR_RETRY_RETRY_H
#define MM_MONITOR_RETRY_RETRY_H

#include "monitor/state/job.h"
#include "report/findings.h"

/* A kill at this limit, in a step that may be NULL. Stops the attempt here, if that is due. */
void mm_retry_note_kill(struct mm_job *job, const struct mm_step *step,
			const struct mm_bound *bound);

/* Stop the attempt here, for a rerun with its typed request. False if it is too late for that. */
bool mm_retry_take_back(struct mm_job *job, enum mm_take_back reason);

/* After a kill, with its finding at `index`: oom=job cancels the job once no retry can follow. */
void mm_retry_cancel_or_defer(struct mm_job *job, size_t index);

/* At each turn of the loop. */
void mm_retry_work(struct mm_job *job);

/*
 * Whether this ended step must wait. Slurm requeues cleanly only while the script's step lasts, and
 * an srun must not return to a script that is about to be stopped.
 */
bool mm_retry_holds(struct mm_job *job, struct mm_step *step);

/* Whether the job's comment may hold a retry state that its next attempt needs. */
bool mm_retry_needs_comment(const struct mm_job *job);

/* Before the monitor exits: wait until a requeued job has its new size. */
void mm_retry_finish(struct mm_job *job);

#endif
