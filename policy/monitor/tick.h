/* One tick: sample the job, run the checks on it, and choose the time of the next. */
#ifndef MM_MONITOR_TICK_H
#define MM_MONITOR_TICK_H

#include "monitor/state/job.h"

/* A routine tick may put its sample off, where a current one is costly. */
enum mm_tick { MM_TICK_ROUTINE, MM_TICK_URGENT };

/* Open the job's cgroup, and tick. */
int mm_tick_first(struct mm_job *job, struct mm_error *error);

void mm_tick(struct mm_job *job, enum mm_tick tick);

#endif
