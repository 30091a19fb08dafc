#include "monitor/detect/bound.h"

#include "core/text.h"

struct mm_bound mm_bound_of(const struct mm_job_sample *job, const struct mm_step_sample *step)
{
	const struct mm_enforcer *limits = &job->limits;
	struct mm_bound bound = { .kind = MM_BOUND_JOB };

	if (step && step->limits.planned.max_bytes < limits->planned.max_bytes) {
		limits = &step->limits;
		bound.kind = MM_BOUND_STEP;
		bound.is_steps_key = true;
		MM_COPY(bound.step, step->record.step);
	}
	bound.bytes = limits->planned.max_bytes;
	bound.request_bytes = limits->request_bytes;
	bound.is_imposed = bound.kind == MM_BOUND_JOB && limits->outer_max_bytes != MM_UNLIMITED &&
			   bound.bytes + MM_MIB > limits->outer_max_bytes;
	if (limits->spec.sizes[MM_KEY_MAX].kind != MM_SIZE_UNSET &&
	    bound.bytes < bound.request_bytes)
		bound.key = mm_keys.words[MM_KEY_MAX];
	if (limits->spec.sizes[MM_KEY_HIGH].kind != MM_SIZE_UNSET &&
	    limits->rules.at_high == MM_AT_HIGH_KILL && bound.bytes < bound.request_bytes)
		bound.key = mm_keys.words[MM_KEY_HIGH];
	/* If only the step has the option, the advice is for the step's request. */
	if (bound.kind == MM_BOUND_JOB || (step && !step->record.own_request && job->has_spec))
		bound.is_share =
			!bound.key || mm_limits_pool_ratio(&limits->spec, &limits->rules) > 0;
	return bound;
}

struct mm_bound mm_bound_of_tasks(const struct mm_job_sample *job,
				  const struct mm_step_sample *step)
{
	const struct mm_task_limit *limit = &step->task_limit;
	const struct mm_bound pool = mm_bound_of(job, step);
	struct mm_bound bound = { .kind = MM_BOUND_TASK,
				  .bytes = limit->max_bytes,
				  .request_bytes = pool.bytes,
				  .is_share = limit->request_ratio > 0 && job->has_spec &&
					      (limit->scales_with_job || pool.is_share),
				  .is_only_task = step->has_one_task,
				  .is_steps_key = step->limits.mode == MM_ENFORCE_LIMITS,
				  .key = limit->by_default ? "--mem-model=per-task,task-max" :
							     "task-max" };

	MM_COPY(bound.step, step->record.step);
	return bound;
}
