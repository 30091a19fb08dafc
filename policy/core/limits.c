#include "core/limits.h"

#define MARGIN_BYTES (4 * MM_MIB)
#define DEFAULT_WARN_SHARE (MM_WHOLE_SHARE / 10 * 9)

static uint64_t ceiling_bytes(const struct mm_allowance *allowance)
{
	uint64_t ceiling = allowance->slurm_max_bytes;

	if (ceiling == MM_UNLIMITED && allowance->request_bytes != MM_UNKNOWN)
		ceiling = mm_max(allowance->request_bytes, MM_FLOOR_BYTES);
	return mm_min(ceiling, allowance->job_max_bytes);
}

static uint64_t key_bytes(const struct mm_spec *spec, enum mm_key key,
			  const struct mm_allowance *allowance, uint64_t default_bytes)
{
	if (spec->sizes[key].kind == MM_SIZE_UNSET)
		return default_bytes;
	return mm_size_bytes(spec->sizes[key], allowance->request_bytes);
}

static int check_key(const struct mm_spec *spec, enum mm_key key,
		     const struct mm_allowance *allowance, struct mm_error *error)
{
	const char *name = mm_keys.words[key];
	struct mm_size_text typed = mm_size_typed(spec->sizes[key]);
	uint64_t ceiling = ceiling_bytes(allowance);
	uint64_t bytes;

	if (spec->sizes[key].kind == MM_SIZE_UNSET)
		return 0;
	if (spec->sizes[key].kind == MM_SIZE_SHARE && allowance->request_bytes == MM_UNKNOWN)
		return mm_fail(error,
			       "%s=%s is a share of the request, and Slurm allocated no "
			       "memory; give --mem, or a size such as %s=4G",
			       name, typed.text, name);
	bytes = key_bytes(spec, key, allowance, 0);
	if (bytes < MM_FLOOR_BYTES)
		return mm_fail(error, "%s=%s is %s, under the floor; give at least %s", name,
			       typed.text, mm_size_human(bytes).text,
			       mm_size_option(MM_FLOOR_BYTES).text);
	if (bytes > ceiling && ceiling == allowance->job_max_bytes)
		return mm_fail(error, "%s=%s is above the job's limit of %s; lower %s", name,
			       typed.text, mm_size_option(ceiling).text, name);
	if (bytes > ceiling)
		return mm_fail(error, "%s=%s is above the ceiling of %s; lower %s%s", name,
			       typed.text, mm_size_option(ceiling).text, name,
			       spec->sizes[key].kind == MM_SIZE_SHARE ? "" : " or raise --mem");
	return 0;
}

int mm_limits_check(const struct mm_spec *spec, const struct mm_allowance *allowance,
		    struct mm_error *error)
{
	uint64_t max_bytes;
	uint64_t high_bytes;

	if (check_key(spec, MM_KEY_MAX, allowance, error) < 0 ||
	    check_key(spec, MM_KEY_HIGH, allowance, error) < 0)
		return -1;
	max_bytes = key_bytes(spec, MM_KEY_MAX, allowance, MM_UNLIMITED);
	high_bytes = key_bytes(spec, MM_KEY_HIGH, allowance, 0);
	if (high_bytes > max_bytes)
		return mm_fail(error, "high=%s (%s) is above max=%s (%s); lower high or raise max",
			       mm_size_typed(spec->sizes[MM_KEY_HIGH]).text,
			       mm_size_human(high_bytes).text,
			       mm_size_typed(spec->sizes[MM_KEY_MAX]).text,
			       mm_size_human(max_bytes).text);
	max_bytes = mm_min(max_bytes, ceiling_bytes(allowance));
	if (spec->sizes[MM_KEY_WARN].kind == MM_SIZE_BYTES &&
	    spec->sizes[MM_KEY_WARN].amount >= max_bytes)
		return mm_fail(error, "warn=%s is not under the limit of %s; lower warn",
			       mm_size_typed(spec->sizes[MM_KEY_WARN]).text,
			       mm_size_option(max_bytes).text);
	return 0;
}

struct mm_limits mm_limits_plan(const struct mm_spec *spec, const struct mm_allowance *allowance)
{
	uint64_t ceiling = ceiling_bytes(allowance);
	uint64_t default_high = mm_max(allowance->request_bytes, MM_FLOOR_BYTES);
	struct mm_limits limits;

	limits.max_bytes = mm_min(key_bytes(spec, MM_KEY_MAX, allowance, ceiling), ceiling);
	limits.high_bytes =
		mm_min(key_bytes(spec, MM_KEY_HIGH, allowance, default_high), limits.max_bytes);
	return limits;
}

uint64_t mm_limits_warn_bytes(const struct mm_spec *spec, uint64_t max_bytes,
			      uint64_t request_bytes)
{
	struct mm_size warn = spec->sizes[MM_KEY_WARN];

	if (spec->never_warn)
		return MM_UNLIMITED;
	if (warn.kind == MM_SIZE_BYTES)
		return warn.amount;
	/* With no limit there is no danger, so only a user who asks is warned: by the request. */
	if (max_bytes == MM_UNLIMITED && (warn.kind == MM_SIZE_SHARE || *spec->signal.name))
		max_bytes = request_bytes;
	if (warn.kind == MM_SIZE_UNSET)
		warn = (struct mm_size){ MM_SIZE_SHARE, DEFAULT_WARN_SHARE };
	return max_bytes == MM_UNLIMITED ? MM_UNLIMITED : mm_size_bytes(warn, max_bytes);
}

bool mm_limits_must_lift(struct mm_limits limits, uint64_t resident_need_bytes, bool can_swap)
{
	if (limits.high_bytes >= limits.max_bytes)
		return false;
	/* Swap holds a job at memory.high. It gets past only once swap is full or of no use. */
	if (can_swap)
		return resident_need_bytes > limits.high_bytes + MARGIN_BYTES;
	/* A little early: the last of the cache is the program's own code. */
	return resident_need_bytes + MARGIN_BYTES + limits.high_bytes / 50 >= limits.high_bytes;
}

bool mm_limits_overrun(struct mm_limits limits, uint64_t usage_bytes)
{
	return mm_less(usage_bytes, limits.high_bytes) >
	       mm_min(limits.high_bytes / 50, MARGIN_BYTES);
}

uint64_t mm_limits_safe_max(uint64_t wanted_bytes, uint64_t in_force_bytes,
			    uint64_t resident_need_bytes)
{
	if (resident_need_bytes < wanted_bytes)
		return wanted_bytes;
	return mm_max(wanted_bytes, mm_min(in_force_bytes, resident_need_bytes + MARGIN_BYTES));
}
