/* Bringing a job's sample up to date from its cgroups. */
#ifndef MM_MONITOR_SAMPLE_READ_H
#define MM_MONITOR_SAMPLE_READ_H

#include "monitor/sample/sample.h"

/* Fails if the job's cgroup has gone. `may_wait` is as for mm_meter_read. */
int mm_read_job(struct mm_job_sample *job, bool may_wait);

/* Read one step; its tasks too, if they are due or `with_tasks`. */
void mm_read_step(struct mm_job_sample *job, struct mm_step_sample *step, bool with_tasks);

/* The same at a tick: while the job's figures stay the same, the step's last sample is repeated. */
void mm_read_step_if_changed(struct mm_job_sample *job, struct mm_step_sample *step);

/* Read every task of the step now; of all steps if it is NULL. */
void mm_read_ranks(struct mm_job_sample *job, const struct mm_step_sample *step);

/* The step that was read longest ago, and before `before_ms`; or NULL. */
struct mm_step_sample *mm_read_stalest_step(const struct mm_job_sample *job, uint64_t before_ms);

/* These two fill in the fields that only the starvation detector needs. */
void mm_read_pressure(struct mm_job_sample *job);
void mm_read_step_limit_hits(struct mm_job_sample *job);

#endif
