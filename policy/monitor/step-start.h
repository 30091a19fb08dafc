/* A step's start: opening its cgroups and setting their limits, before its tasks run. */
#ifndef MM_MONITOR_STEP_START_H
#define MM_MONITOR_STEP_START_H

#include "monitor/state/job.h"

/* Act on a START message, and answer it. */
void mm_start_step(struct mm_job *job, struct mm_step *step, const struct mm_message *start);

/* The same for a TASK message. */
void mm_start_task(struct mm_job *job, struct mm_step *step, const struct mm_message *task);

#endif
