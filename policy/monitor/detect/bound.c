#include "monitor/detect/bound.h"

#include "base/text.h"

/* A size that equals the request would still hold the job if the request were raised. */
static bool is_set_by(enum mm_key key, const struct mm_enforcer *limits)
{
	struct mm_size size = limits->spec.sizes[key];
	uint64_t bytes = limits->planned.max_bytes;

	if (size.kind != MM_SIZE_UNSET && bytes < limits->request_bytes)
		return true;
	return size.kind == MM_SIZE_BYTES && !limits->spec.by_default &&
	       limits->mode == MM_ENFORCE_LIMITS && size.amount < bytes + MM_MIB;
}

static const char *limiting_key(const struct mm_enforcer *limits)
{
	if (limits->rules.at_high == MM_AT_HIGH_KILL && is_set_by(MM_KEY_HIGH, limits))
		return mm_keys.words[MM_KEY_HIGH];
	return is_set_by(MM_KEY_MAX, limits) ? mm_keys.words[MM_KEY_MAX] : NULL;
}

bool mm_bound_is_repeated_by(const struct mm_job_sample *job, const struct mm_step_sample *step)
{
	return step && step->record.own_request &&
	       step->record.request_bytes >= job->limits.request_bytes &&
	       step->limits.planned.max_bytes >= job->limits.planned.max_bytes;
}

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
	bound.key = limiting_key(limits);
	if (!bound.key && step && mm_bound_is_repeated_by(job, step)) {
		bound.is_repeated = true;
		MM_COPY(bound.step, step->record.step);
		return bound;
	}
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
