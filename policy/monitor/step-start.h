/* A step's start: checking its options, opening its cgroups and setting their limits. */
#ifndef MM_MONITOR_STEP_START_H
#define MM_MONITOR_STEP_START_H

#include "monitor/state/job.h"

/*
 * Follow Slurm when it lowers an open job's memory. It never raises a request, so a larger one is
 * old news, and is ignored.
 */
void mm_resize_job(struct mm_job *job, uint64_t request_bytes);

/* Act on a START message, and answer it. */
void mm_start_step(struct mm_job *job, struct mm_step *step, const struct mm_message *start);

/* The same for a TASK message. */
void mm_start_task(struct mm_job *job, struct mm_step *step, const struct mm_message *task);

#endif
