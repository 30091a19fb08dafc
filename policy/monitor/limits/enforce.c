#include "monitor/limits/enforce.h"

#include "cgroup/control.h"
#include "core/text.h"

#include <unistd.h>

#define LONGEST_OVERRUN_MS 1000

void mm_governor_init(struct mm_governor *governor, const char *path, uint64_t request_bytes,
		      struct mm_rules rules)
{
	const struct mm_limits none = { MM_UNLIMITED, MM_UNLIMITED };

	*governor = (struct mm_governor){ .request_bytes = request_bytes,
					  .outer_max_bytes = MM_UNLIMITED,
					  .rules = rules,
					  .slurms = none,
					  .planned = none,
					  .in_force = none };
	MM_COPY(governor->path, path);
}

static struct mm_allowance allowance_of(const struct mm_governor *governor)
{
	return (struct mm_allowance){ .request_bytes = governor->request_bytes,
				      .slurm_max_bytes = governor->slurms.max_bytes,
				      .outer_max_bytes = governor->outer_max_bytes,
				      .rules = governor->rules };
}

int mm_governor_check(const struct mm_governor *governor, const struct mm_spec *spec,
		      struct mm_error *error)
{
	struct mm_allowance allowance = allowance_of(governor);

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

static struct mm_limits wanted_now(const struct mm_governor *governor, uint64_t need_bytes)
{
	struct mm_limits wanted = governor->planned;

	wanted.max_bytes =
		mm_limits_safe_max(wanted.max_bytes, governor->in_force.max_bytes, need_bytes);
	if (governor->lifted || governor->planned.high_bytes == governor->planned.max_bytes)
		wanted.high_bytes = wanted.max_bytes;
	return in_whole_pages(wanted);
}

static void limit_swap(const struct mm_governor *governor, const struct mm_meter *meter)
{
	struct mm_allowance allowance = allowance_of(governor);
	uint64_t bytes = mm_limits_swap_bytes(&allowance);
	struct mm_error ignored;

	if (governor->authority == MM_SET_LIMITS && bytes != MM_UNLIMITED &&
	    mm_gauge_swap_limit(meter->gauge) > bytes)
		mm_cgroup_limit_swap(governor->path, bytes, &ignored);
}

int mm_governor_enforce(struct mm_governor *governor, const struct mm_meter *meter,
			struct mm_error *error)
{
	struct mm_allowance allowance;
	struct mm_limits found;
	struct mm_limits wanted;

	if (!meter->gauge || mm_gauge_limits(meter->gauge, &found) < 0)
		return mm_fail(error, "cannot read the limits of %s: %m", governor->path);
	if (found.high_bytes != governor->in_force.high_bytes)
		governor->slurms.high_bytes = found.high_bytes;
	if (found.max_bytes != governor->in_force.max_bytes)
		governor->slurms.max_bytes = found.max_bytes;
	governor->in_force = found;
	limit_swap(governor, meter);

	allowance = allowance_of(governor);
	governor->planned = governor->authority == MM_SET_LIMITS ?
				    in_whole_pages(mm_limits_plan(&governor->spec, &allowance)) :
				    governor->slurms;
	wanted = wanted_now(governor, meter->estimator.resident_need_bytes);
	if (governor->authority == MM_HANDS_OFF ||
	    (wanted.high_bytes == found.high_bytes && wanted.max_bytes == found.max_bytes))
		return 0;
	if (mm_cgroup_set_limits(governor->path, found, wanted, error) < 0)
		return -1;
	governor->in_force = wanted;
	return 0;
}

bool mm_governor_watches_high(const struct mm_governor *governor)
{
	return governor->authority != MM_HANDS_OFF && !governor->lifted && !governor->held_down &&
	       governor->planned.high_bytes < governor->planned.max_bytes;
}

static bool need_has_reached_high(const struct mm_governor *governor, const struct mm_meter *meter)
{
	uint64_t need_bytes = meter->estimator.resident_need_bytes;

	/* The cheap question first: whether it can swap takes a read. */
	return mm_limits_must_lift(governor->planned, need_bytes, false) &&
	       mm_limits_must_lift(governor->planned, need_bytes, mm_gauge_can_swap(meter->gauge));
}

/* Not all that the kernel calls reclaimable is: the names of tmpfs files, for one. */
static bool cache_will_not_go(struct mm_governor *governor, const struct mm_sample *sample)
{
	if (governor->held_at_ms == 0 ||
	    !mm_limits_overrun(governor->planned, sample->usage_after_bytes))
		governor->held_at_ms = sample->time_ms;
	return sample->time_ms > governor->held_at_ms + LONGEST_OVERRUN_MS;
}

bool mm_governor_meet_high(struct mm_governor *governor, const struct mm_meter *meter)
{
	struct mm_error error;

	if (!mm_governor_watches_high(governor) ||
	    !(need_has_reached_high(governor, meter) ||
	      cache_will_not_go(governor, &meter->estimator.last)))
		return false;
	governor->held_down = governor->rules.at_high == MM_AT_HIGH_THROTTLE;
	governor->lifted = !governor->held_down;
	if (governor->lifted && mm_governor_enforce(governor, meter, &error) < 0)
		mm_cgroup_unthrottle(governor->path);
	return true;
}

uint64_t mm_governor_least_request_bytes(const struct mm_governor *governor,
					 const struct mm_meter *meter)
{
	return mm_limits_least_request_bytes(&governor->spec, &governor->rules,
					     meter->estimator.peak.likely_bytes[1]);
}
