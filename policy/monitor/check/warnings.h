/* Warning, and signalling, as a job, step or task nears its limit. */
#ifndef MM_MONITOR_CHECK_WARNINGS_H
#define MM_MONITOR_CHECK_WARNINGS_H

#include "monitor/state/job.h"

/*
 * Check the job, and the steps that were read at or after `since_ms`. Returns the need of the job
 * at which the next warning could be due, or MM_UNLIMITED.
 */
uint64_t mm_check_warnings(struct mm_job *job, uint64_t since_ms);

/* If need has reached memory.high of the step, or of the job if NULL: lift it, and say so. */
void mm_check_high(struct mm_job *job, struct mm_step_sample *step);

#endif
