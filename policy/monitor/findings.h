/* Recording what happened to a job, and telling its user. */
#ifndef MM_MONITOR_FINDINGS_H
#define MM_MONITOR_FINDINGS_H

#include "monitor/job.h"

/* memory.high was lifted: the step's, or the job's if `step` is NULL. */
void mm_find_lifted(struct mm_job *job, const struct mm_step *step);

/* The first OOM kill on this node. */
void mm_find_oom(struct mm_job *job);

#endif
