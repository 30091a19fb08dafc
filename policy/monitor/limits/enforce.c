#include "monitor/limits/enforce.h"

#include "base/text.h"
#include "cgroup/control.h"

#include <unistd.h>

#define LONGEST_OVERRUN_MS 1000

void mm_enforcer_init(struct mm_enforcer *enforcer, const char *path, uint64_t request_bytes,
		      struct mm_rules rules)
{
	const struct mm_limits none = { MM_UNLIMITED, MM_UNLIMITED };

	*enforcer = (struct mm_enforcer){ .request_bytes = request_bytes,
					  .outer_max_bytes = MM_UNLIMITED,
					  .rules = rules,
					  .slurms = none,
					  .planned = none,
					  .in_force = none };
	MM_COPY(enforcer->path, path);
}

static struct mm_allowance allowance_of(const struct mm_enforcer *enforcer)
{
	return (struct mm_allowance){ .request_bytes = enforcer->request_bytes,
				      .slurm_max_bytes = enforcer->slurms.max_bytes,
				      .outer_max_bytes = enforcer->outer_max_bytes,
				      .rules = enforcer->rules,
				      .loan = enforcer->loan };
}

bool mm_enforcer_is_capped(const struct mm_enforcer *enforcer)
{
	struct mm_allowance allowance = allowance_of(enforcer);
	uint64_t max_bytes = mm_limits_plan(&enforcer->spec, &allowance).max_bytes;

	allowance.loan.cap_bytes = MM_UNLIMITED;
	return max_bytes < mm_limits_plan(&enforcer->spec, &allowance).max_bytes;
}

bool mm_enforcer_was_overruled(const struct mm_enforcer *enforcer, const struct mm_reader *reader)
{
	struct mm_limits found;

	return enforcer->was_overruled || (mm_reader_limits(reader, &found) == 0 &&
					   found.max_bytes < enforcer->in_force.max_bytes);
}

int mm_enforcer_check(const struct mm_enforcer *enforcer, const struct mm_spec *spec,
		      struct mm_error *error)
{
	struct mm_allowance allowance = allowance_of(enforcer);

	return mm_limits_check(spec, &allowance, error);
}

/* As the kernel will hold them, so that what we read back equals what we wrote. */
static struct mm_limits in_whole_pages(struct mm_limits limits)
{
	uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);

	if (limits.high_bytes != MM_UNLIMITED)
		limits.high_bytes -= limits.high_bytes % page_bytes;
	if (limits.max_bytes != MM_UNLIMITED)
		limits.max_bytes -= limits.max_bytes % page_bytes;
	return limits;
}

static struct mm_limits plan(const struct mm_enforcer *enforcer)
{
	const struct mm_allowance allowance = allowance_of(enforcer);

	if (enforcer->mode == MM_ENFORCE_LIMITS)
		return in_whole_pages(mm_limits_plan(&enforcer->spec, &allowance));
	return in_whole_pages(
		(struct mm_limits){ mm_limits_with_loan(&allowance, enforcer->slurms.high_bytes),
				    mm_limits_with_loan(&allowance, enforcer->slurms.max_bytes) });
}

static struct mm_limits wanted_now(const struct mm_enforcer *enforcer, uint64_t need_bytes)
{
	struct mm_limits wanted = enforcer->planned;

	wanted.max_bytes =
		mm_limits_safe_max(wanted.max_bytes, enforcer->in_force.max_bytes, need_bytes);
	if (enforcer->lifted || enforcer->planned.high_bytes == enforcer->planned.max_bytes)
		wanted.high_bytes = wanted.max_bytes;
	return in_whole_pages(wanted);
}

static void limit_swap(const struct mm_enforcer *enforcer, const struct mm_reader *reader)
{
	struct mm_allowance allowance = allowance_of(enforcer);
	uint64_t bytes = mm_limits_swap_bytes(&allowance);

	if (enforcer->mode == MM_ENFORCE_LIMITS && bytes != MM_UNLIMITED &&
	    mm_reader_swap_limit(reader) > bytes)
		mm_cgroup_limit_swap(enforcer->path, bytes, MM_LOG_ONLY);
}

int mm_enforce(struct mm_enforcer *enforcer, const struct mm_reader *reader,
	       const struct mm_estimator *estimator, struct mm_error *error)
{
	struct mm_limits found;
	struct mm_limits wanted;

	if (!reader || mm_reader_limits(reader, &found) < 0)
		return mm_fail(error, "cannot read the limits of %s: %m", enforcer->path);
	if (found.high_bytes != enforcer->in_force.high_bytes)
		enforcer->slurms.high_bytes = found.high_bytes;
	if (found.max_bytes != enforcer->in_force.max_bytes)
		enforcer->slurms.max_bytes = found.max_bytes;
	enforcer->was_overruled |= found.max_bytes < enforcer->in_force.max_bytes;
	enforcer->in_force = found;
	limit_swap(enforcer, reader);

	enforcer->planned = plan(enforcer);
	wanted = wanted_now(enforcer, estimator->resident_need_bytes);
	if (enforcer->mode == MM_ENFORCE_NOTHING ||
	    (wanted.high_bytes == found.high_bytes && wanted.max_bytes == found.max_bytes))
		return 0;
	if (mm_cgroup_set_limits(enforcer->path, found, wanted, error) < 0)
		return -1;
	enforcer->in_force = wanted;
	return 0;
}

bool mm_enforcer_watches_high(const struct mm_enforcer *enforcer)
{
	return enforcer->mode != MM_ENFORCE_NOTHING && !enforcer->lifted && !enforcer->throttled &&
	       enforcer->planned.high_bytes < enforcer->planned.max_bytes;
}

static bool need_has_reached_high(const struct mm_enforcer *enforcer,
				  const struct mm_reader *reader,
				  const struct mm_estimator *estimator)
{
	uint64_t need_bytes = estimator->resident_need_bytes;

	/* Finding out whether it can swap costs a read, so that comes last. */
	return mm_limits_must_lift(enforcer->planned, need_bytes, false) &&
	       mm_limits_must_lift(enforcer->planned, need_bytes, mm_reader_can_swap(reader));
}

/* The kernel calls some memory reclaimable that is not, such as the dentries of tmpfs files. */
static bool reclaim_has_failed(struct mm_enforcer *enforcer, const struct mm_sample *sample)
{
	if (enforcer->under_high_ms == 0 ||
	    !mm_limits_overrun(enforcer->planned, sample->usage_after_bytes))
		enforcer->under_high_ms = sample->time_ms;
	return sample->time_ms > enforcer->under_high_ms + LONGEST_OVERRUN_MS;
}

bool mm_enforce_high(struct mm_enforcer *enforcer, const struct mm_reader *reader,
		     const struct mm_estimator *estimator)
{
	struct mm_error error;

	if (!mm_enforcer_watches_high(enforcer) ||
	    !(need_has_reached_high(enforcer, reader, estimator) ||
	      reclaim_has_failed(enforcer, &estimator->last)))
		return false;
	enforcer->throttled = enforcer->rules.at_high == MM_AT_HIGH_THROTTLE;
	enforcer->lifted = !enforcer->throttled;
	if (enforcer->lifted && mm_enforce(enforcer, reader, estimator, &error) < 0)
		mm_cgroup_unthrottle(enforcer->path);
	return true;
}

uint64_t mm_enforcer_least_request_bytes(const struct mm_enforcer *enforcer,
					 const struct mm_peak *peak)
{
	return mm_limits_least_request_bytes(&enforcer->spec, &enforcer->rules,
					     peak->likely_bytes[1]);
}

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

	/* Only a site default gets here with a shared cgroup; the plugin refuses users. */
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
