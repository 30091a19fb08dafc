/* Signalling and cancelling, through Slurm and as the job's owner. Of a job's nodes, one does it.
 */
#ifndef MM_MONITOR_ACT_SIGNAL_H
#define MM_MONITOR_ACT_SIGNAL_H

#include "monitor/state/job.h"

/*
 * To the step, or to the job if `step` is NULL. The finding in `place` gets a line that says so,
 * and another if it fails.
 */
void mm_order_signal(struct mm_job *job, const struct mm_step *step, const struct mm_signal *signal,
		     size_t place);
void mm_order_cancel(struct mm_job *job, const struct mm_step *step, size_t place);

#endif
