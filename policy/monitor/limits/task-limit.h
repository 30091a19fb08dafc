/* The limit of each task of a step, and oom=task. */
#ifndef MM_MONITOR_LIMITS_TASK_LIMIT_H
#define MM_MONITOR_LIMITS_TASK_LIMIT_H

#include "monitor/limits/enforce.h"

struct mm_task_limit {
	uint64_t max_bytes; /* or MM_UNLIMITED */
	bool by_default; /* it comes from the site's default */
	double request_ratio; /* the request over max_bytes, if that scales with it; else 0 */
	double job_ratio; /* the same for the job's request, if the job's limit scales; else 0 */
	bool scales_with_job; /* request_ratio is of the job's request, and not the step's */
	bool kills_task; /* an OOM kill takes all the task's processes */
};

/* Work out the limit from the step's spec or, if that sets no limits, from the job's. */
void mm_task_limit_plan(struct mm_task_limit *limit, const struct mm_enforcer *job,
			const struct mm_enforcer *step, uint64_t task_count);

/* Set it on one task's cgroup. What that cgroup cannot carry is dropped for the whole step. */
int mm_task_limit_apply(struct mm_task_limit *limit, const struct mm_enforcer *step,
			uint64_t task_count, const char *cgroup, struct mm_error *error);

#endif
