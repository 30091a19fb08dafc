/*
 * Deferring messages, signals and smaps reads while a job is near memory.max.
 *
 * slurmstepd prints our messages and passes on our signals from inside the job's cgroup, and
 * reading smaps delays the freeing of a killed process's memory. If slurmstepd allocates after a
 * kill and before that memory is freed, the kernel kills again: another process of the job or, from
 * Slurm 25.11 on, slurmstepd itself, which leaves the job hanging.
 */
#ifndef MM_MONITOR_ACT_DEFER_H
#define MM_MONITOR_ACT_DEFER_H

#include "monitor/state/job.h"

/* Whether the job, or any step of it, is at memory.max or about to be. */
bool mm_is_near_max(const struct mm_job_sample *job);

/* There is something new to print or do: it may be deferred for a second from now. */
void mm_defer_renew(struct mm_job *job);

/* Decide from the last samples whether to go on deferring. */
void mm_defer_review(struct mm_job *job);

bool mm_defer_is_on(const struct mm_deferral *deferral);

/* For a subprocess: wait until the monitor stops deferring. */
void mm_defer_wait(const struct mm_deferral *deferral);

#endif
