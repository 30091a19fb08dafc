#include "monitor/limits/task-limit.h"

#include "cgroup/control.h"

void mm_task_limit_plan(struct mm_task_limit *limit, const struct mm_enforcer *job,
			const struct mm_enforcer *step, uint64_t task_count)
{
	const struct mm_enforcer *owner = step->mode == MM_ENFORCE_LIMITS ? step : job;
	const struct mm_pool pool = {
		.request_bytes = step->request_bytes,
		.max_bytes = mm_min(step->planned.max_bytes, job->planned.max_bytes),
		.task_count = mm_max(task_count, 1),
	};

	limit->max_bytes = mm_limits_task_bytes(&owner->spec, owner->request_bytes, pool);
	limit->by_default = owner->spec.by_default;
	if (limit->max_bytes == MM_UNLIMITED)
		return;
	if (owner->spec.sizes[MM_KEY_TASK_MAX].kind == MM_SIZE_UNSET ||
	    (owner->spec.by_default && limit->max_bytes == pool.request_bytes / pool.task_count)) {
		double pool_ratio = mm_limits_pool_ratio(&step->spec, &owner->rules);

		limit->request_ratio = (double)pool.task_count * (pool_ratio > 0 ? pool_ratio : 1);
		limit->job_ratio =
			(double)pool.task_count * mm_limits_pool_ratio(&job->spec, &owner->rules);
	} else {
		limit->request_ratio = mm_limits_share_ratio(owner->spec.sizes[MM_KEY_TASK_MAX]);
		limit->scales_with_job = owner == job;
	}
}

int mm_task_limit_apply(struct mm_task_limit *limit, const struct mm_enforcer *step,
			uint64_t task_count, const char *cgroup, struct mm_error *error)
{
	const struct mm_limits none = { MM_UNLIMITED, MM_UNLIMITED };
	const struct mm_limits own = { MM_UNLIMITED, limit->max_bytes };
	bool is_only_task = task_count == 1;

	/* Only a site default gets here with tasks that share a cgroup; the plugin refuses users.
	 */
	if (!(is_only_task ? mm_cgroup_is_task(cgroup) : mm_cgroup_is_one_task(cgroup))) {
		limit->max_bytes = MM_UNLIMITED;
		limit->request_ratio = limit->job_ratio = 0;
		limit->kills_task &= is_only_task;
	}
	if (limit->max_bytes != MM_UNLIMITED && mm_cgroup_set_limits(cgroup, none, own, error) < 0)
		return -1;
	if (limit->kills_task &&
	    mm_cgroup_set_oom_group(is_only_task ? step->path : cgroup, error) < 0) {
		limit->kills_task = false;
		return -1;
	}
	return 0;
}
