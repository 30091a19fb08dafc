#include "monitor/limits/enforce.h"

#include "cgroup/control.h"
#include "core/text.h"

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
				      .rules = enforcer->rules };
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

static struct mm_limits wanted_now(const struct mm_enforcer *enforcer, uint64_t need_bytes)
{
	struct mm_limits wanted = enforcer->planned;

	wanted.max_bytes =
		mm_limits_safe_max(wanted.max_bytes, enforcer->in_force.max_bytes, need_bytes);
	if (enforcer->lifted || enforcer->planned.high_bytes == enforcer->planned.max_bytes)
		wanted.high_bytes = wanted.max_bytes;
	return in_whole_pages(wanted);
}

static void limit_swap(const struct mm_enforcer *enforcer, const struct mm_meter *meter)
{
	struct mm_allowance allowance = allowance_of(enforcer);
	uint64_t bytes = mm_limits_swap_bytes(&allowance);
	struct mm_error ignored;

	if (enforcer->authority == MM_SET_LIMITS && bytes != MM_UNLIMITED &&
	    mm_reader_swap_limit(meter->reader) > bytes)
		mm_cgroup_limit_swap(enforcer->path, bytes, &ignored);
}

int mm_enforcer_enforce(struct mm_enforcer *enforcer, const struct mm_meter *meter,
			struct mm_error *error)
{
	struct mm_allowance allowance;
	struct mm_limits found;
	struct mm_limits wanted;

	if (!meter->reader || mm_reader_limits(meter->reader, &found) < 0)
		return mm_fail(error, "cannot read the limits of %s: %m", enforcer->path);
	if (found.high_bytes != enforcer->in_force.high_bytes)
		enforcer->slurms.high_bytes = found.high_bytes;
	if (found.max_bytes != enforcer->in_force.max_bytes)
		enforcer->slurms.max_bytes = found.max_bytes;
	enforcer->in_force = found;
	limit_swap(enforcer, meter);

	allowance = allowance_of(enforcer);
	enforcer->planned = enforcer->authority == MM_SET_LIMITS ?
				    in_whole_pages(mm_limits_plan(&enforcer->spec, &allowance)) :
				    enforcer->slurms;
	wanted = wanted_now(enforcer, meter->estimator.resident_need_bytes);
	if (enforcer->authority == MM_HANDS_OFF ||
	    (wanted.high_bytes == found.high_bytes && wanted.max_bytes == found.max_bytes))
		return 0;
	if (mm_cgroup_set_limits(enforcer->path, found, wanted, error) < 0)
		return -1;
	enforcer->in_force = wanted;
	return 0;
}

bool mm_enforcer_watches_high(const struct mm_enforcer *enforcer)
{
	return enforcer->authority != MM_HANDS_OFF && !enforcer->lifted && !enforcer->held_down &&
	       enforcer->planned.high_bytes < enforcer->planned.max_bytes;
}

static bool need_has_reached_high(const struct mm_enforcer *enforcer, const struct mm_meter *meter)
{
	uint64_t need_bytes = meter->estimator.resident_need_bytes;

	/* The cheap question first: whether it can swap takes a read. */
	return mm_limits_must_lift(enforcer->planned, need_bytes, false) &&
	       mm_limits_must_lift(enforcer->planned, need_bytes,
				   mm_reader_can_swap(meter->reader));
}

/* Not all that the kernel calls reclaimable is: the names of tmpfs files, for one. */
static bool cache_will_not_go(struct mm_enforcer *enforcer, const struct mm_sample *sample)
{
	if (enforcer->held_at_ms == 0 ||
	    !mm_limits_overrun(enforcer->planned, sample->usage_after_bytes))
		enforcer->held_at_ms = sample->time_ms;
	return sample->time_ms > enforcer->held_at_ms + LONGEST_OVERRUN_MS;
}

bool mm_enforcer_meet_high(struct mm_enforcer *enforcer, const struct mm_meter *meter)
{
	struct mm_error error;

	if (!mm_enforcer_watches_high(enforcer) ||
	    !(need_has_reached_high(enforcer, meter) ||
	      cache_will_not_go(enforcer, &meter->estimator.last)))
		return false;
	enforcer->held_down = enforcer->rules.at_high == MM_AT_HIGH_THROTTLE;
	enforcer->lifted = !enforcer->held_down;
	if (enforcer->lifted && mm_enforcer_enforce(enforcer, meter, &error) < 0)
		mm_cgroup_unthrottle(enforcer->path);
	return true;
}

uint64_t mm_enforcer_least_request_bytes(const struct mm_enforcer *enforcer,
					 const struct mm_meter *meter)
{
	return mm_limits_least_request_bytes(&enforcer->spec, &enforcer->rules,
					     meter->estimator.peak.likely_bytes[1]);
}
