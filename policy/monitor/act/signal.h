/*
 * Signalling and cancelling, through Slurm and as the job's owner. Only one of a job's nodes does
 * it. The finding at `index` gets a line that says so, and another if it fails.
 */
#ifndef MM_MONITOR_ACT_SIGNAL_H
#define MM_MONITOR_ACT_SIGNAL_H

#include "monitor/state/job.h"

/* At a warning of the step, or of the job if NULL. No process gets the job's signal twice. */
void mm_signal_at_warning(struct mm_job *job, struct mm_step *step, const struct mm_signal *signal,
			  size_t index);

/* After a kill in the step, which may be NULL: cancel it, if it has oom=job and the job has not. */
void mm_cancel_step_at_kill(struct mm_job *job, struct mm_step *step, size_t index);

/* After that, and once it is clear that there is no retry: cancel a job that has oom=job. */
void mm_cancel_job_at_kill(struct mm_job *job, size_t index);

#endif
