#include "limits/limits.h"

#define MARGIN_BYTES (4 * MM_MIB)
#define DEFAULT_WARN_SHARE (MM_FULL_SHARE / 10 * 9)

/* The least that max, high or task-max may be. */
static uint64_t rules_floor(const struct mm_rules *rules, enum mm_key key)
{
	return key == MM_KEY_TASK_MAX ? MM_MIN_TASK_BYTES : rules->floor_bytes;
}

static int refuse_model(const struct mm_rules *rules, enum mm_model model, struct mm_error *error)
{
	const char *words[MM_MODEL_OFF + 1];
	struct mm_vocabulary allowed = { .words = words };

	for (size_t i = 0; i < mm_models.count; i++)
		if (rules->models & 1U << i)
			words[allowed.count++] = mm_models.words[i];
	return mm_fail(error, "this site does not allow '%s'; leave the option out%s%s",
		       mm_models.words[model], allowed.count ? ", or use " : "",
		       mm_vocabulary_list(&allowed).text);
}

int mm_rules_check(const struct mm_rules *rules, const struct mm_spec *spec, struct mm_error *error)
{
	if (!(rules->models & 1U << spec->model))
		return refuse_model(rules, spec->model, error);
	if (spec->retries > 0 && !(rules->models & 1U << MM_MODEL_AUTO))
		return mm_fail(error, "this site does not allow retry; leave it out");
	for (enum mm_key key = MM_KEY_MAX; key <= MM_KEY_TASK_MAX; key++) {
		struct mm_size size = spec->sizes[key];

		if (size.kind == MM_SIZE_BYTES && size.amount < rules_floor(rules, key))
			return mm_fail(error, "%s=%s is under the floor; give at least %s",
				       mm_keys.words[key], mm_size_typed(size).text,
				       mm_size_option(rules_floor(rules, key)).text);
	}
	return 0;
}

static uint64_t bytes_or(struct mm_size size, uint64_t request_bytes, uint64_t otherwise)
{
	if (size.kind == MM_SIZE_UNSET ||
	    (size.kind == MM_SIZE_SHARE && request_bytes == MM_UNKNOWN))
		return otherwise;
	return mm_size_bytes(size, request_bytes);
}

static uint64_t default_high_bytes(const struct mm_allowance *allowance)
{
	return mm_max(allowance->request_bytes, allowance->rules.floor_bytes);
}

uint64_t mm_loan_cap_bytes(uint64_t share, uint64_t most_bytes, uint64_t reserved_bytes)
{
	if (share == MM_UNLIMITED)
		return most_bytes;
	return mm_min(mm_size_bytes((struct mm_size){ MM_SIZE_SHARE, share }, reserved_bytes),
		      most_bytes);
}

/* A cap never takes away what the job would have without a loan. */
uint64_t mm_limits_with_loan(const struct mm_allowance *allowance, uint64_t slurm_bytes)
{
	const struct mm_loan *loan = &allowance->loan;

	if (loan->reserved_bytes == 0 || slurm_bytes == MM_UNLIMITED)
		return slurm_bytes;
	return mm_max(
		mm_min(mm_scale_down(slurm_bytes, allowance->request_bytes, loan->reserved_bytes),
		       loan->cap_bytes),
		slurm_bytes);
}

static uint64_t ceiling_bytes(const struct mm_allowance *allowance)
{
	uint64_t reserved_bytes = allowance->loan.reserved_bytes ? allowance->loan.reserved_bytes :
								   allowance->request_bytes;
	uint64_t ceiling = mm_limits_with_loan(allowance, allowance->slurm_max_bytes);

	if (ceiling == MM_UNLIMITED)
		ceiling = mm_max(mm_limits_with_loan(allowance, bytes_or(allowance->rules.ceiling,
									 reserved_bytes, ceiling)),
				 allowance->rules.floor_bytes);
	if (allowance->rules.at_high == MM_AT_HIGH_KILL)
		ceiling = mm_min(ceiling, default_high_bytes(allowance));
	return mm_min(ceiling, allowance->outer_max_bytes);
}

/* With at-high=kill or throttle, a user must not avoid that action by raising high. */
static uint64_t max_high_bytes(const struct mm_allowance *allowance)
{
	if (allowance->rules.at_high == MM_AT_HIGH_LIFT)
		return ceiling_bytes(allowance);
	return mm_min(ceiling_bytes(allowance), default_high_bytes(allowance));
}

static uint64_t key_bytes(const struct mm_spec *spec, enum mm_key key,
			  const struct mm_allowance *allowance, uint64_t default_bytes)
{
	uint64_t bytes = bytes_or(spec->sizes[key], allowance->request_bytes, default_bytes);
	bool only_trims = key == MM_KEY_HIGH && allowance->rules.at_high == MM_AT_HIGH_LIFT;

	if (!spec->by_default)
		return bytes;
	bytes = mm_max(bytes, allowance->rules.floor_bytes);
	return only_trims ? bytes : mm_max(bytes, mm_known_or(allowance->request_bytes, 0));
}

static int check_key(const struct mm_spec *spec, enum mm_key key,
		     const struct mm_allowance *allowance, uint64_t allowed_bytes,
		     struct mm_error *error)
{
	const char *name = mm_keys.words[key];
	bool is_share = spec->sizes[key].kind == MM_SIZE_SHARE;
	struct mm_size_text typed = mm_size_typed(spec->sizes[key]);
	uint64_t floor_bytes = rules_floor(&allowance->rules, key);
	uint64_t bytes = key_bytes(spec, key, allowance, 0);

	if (spec->sizes[key].kind == MM_SIZE_UNSET)
		return 0;
	if (is_share && allowance->request_bytes == MM_UNKNOWN)
		return mm_fail(error,
			       "%s=%s is a share of the request, and the job was allocated no "
			       "memory; give --mem, or a size such as %s=4G",
			       name, typed.text, name);
	if (bytes < floor_bytes)
		return mm_fail(error, "%s=%s is %s, under the floor; give at least %s", name,
			       typed.text, mm_size_human(bytes).text,
			       mm_size_option(floor_bytes).text);
	if (bytes > allowed_bytes &&
	    (allowed_bytes == allowance->outer_max_bytes ||
	     (key == MM_KEY_TASK_MAX && allowed_bytes < ceiling_bytes(allowance))))
		return mm_fail(error, "%s=%s is above the job's limit of %s; lower %s", name,
			       typed.text, mm_size_option(allowed_bytes).text, name);
	if (bytes > allowed_bytes)
		return mm_fail(error, "%s=%s is above the %s of %s; lower %s%s", name, typed.text,
			       key == MM_KEY_TASK_MAX ? "limit for all tasks together" : "ceiling",
			       mm_size_option(allowed_bytes).text, name,
			       is_share ? "" : " or raise --mem");
	return 0;
}

int mm_limits_check(const struct mm_spec *spec, const struct mm_allowance *allowance,
		    struct mm_error *error)
{
	uint64_t max_bytes = key_bytes(spec, MM_KEY_MAX, allowance, MM_UNLIMITED);
	uint64_t high_bytes = key_bytes(spec, MM_KEY_HIGH, allowance, 0);

	if (check_key(spec, MM_KEY_MAX, allowance, ceiling_bytes(allowance), error) < 0 ||
	    check_key(spec, MM_KEY_HIGH, allowance, max_high_bytes(allowance), error) < 0)
		return -1;
	if (high_bytes > max_bytes)
		return mm_fail(error, "high=%s (%s) is above max=%s (%s); lower high or raise max",
			       mm_size_typed(spec->sizes[MM_KEY_HIGH]).text,
			       mm_size_human(high_bytes).text,
			       mm_size_typed(spec->sizes[MM_KEY_MAX]).text,
			       mm_size_human(max_bytes).text);
	max_bytes = mm_limits_plan(spec, allowance).max_bytes;
	if (spec->sizes[MM_KEY_WARN].kind == MM_SIZE_BYTES &&
	    spec->sizes[MM_KEY_WARN].amount >= max_bytes)
		return mm_fail(error, "warn=%s is not under the limit of %s; lower warn",
			       mm_size_typed(spec->sizes[MM_KEY_WARN]).text,
			       mm_size_option(max_bytes).text);
	if (spec->model == MM_MODEL_PER_TASK && max_bytes == MM_UNLIMITED &&
	    spec->sizes[MM_KEY_TASK_MAX].kind == MM_SIZE_UNSET)
		return mm_fail(error, "per-task divides the request, and the job was allocated no "
				      "memory; give --mem, or a size such as task-max=4G");
	return check_key(spec, MM_KEY_TASK_MAX, allowance, max_bytes, error);
}

struct mm_limits mm_limits_plan(const struct mm_spec *spec, const struct mm_allowance *allowance)
{
	uint64_t ceiling = ceiling_bytes(allowance);
	struct mm_limits limits;

	limits.max_bytes = mm_min(key_bytes(spec, MM_KEY_MAX, allowance, ceiling), ceiling);
	limits.high_bytes =
		mm_min(key_bytes(spec, MM_KEY_HIGH, allowance, default_high_bytes(allowance)),
		       mm_min(limits.max_bytes, max_high_bytes(allowance)));
	/* With max equal to high, the kernel kills at once and we report a normal OOM kill. */
	if (allowance->rules.at_high == MM_AT_HIGH_KILL)
		limits.max_bytes = limits.high_bytes;
	return limits;
}

uint64_t mm_limits_task_bytes(const struct mm_spec *spec, uint64_t request_bytes,
			      struct mm_pool pool)
{
	uint64_t pool_bytes = mm_min(pool.request_bytes, pool.max_bytes);
	uint64_t even_bytes =
		pool_bytes == MM_UNLIMITED ? pool_bytes : pool_bytes / mm_max(pool.task_count, 1);
	uint64_t bytes = bytes_or(spec->sizes[MM_KEY_TASK_MAX], request_bytes, even_bytes);

	if (spec->by_default && pool.request_bytes != MM_UNKNOWN)
		bytes = mm_max(bytes, even_bytes);
	bytes = mm_max(bytes, MM_MIN_TASK_BYTES);
	return mm_spec_limits_tasks(spec) && bytes < pool.max_bytes ? bytes : MM_UNLIMITED;
}

double mm_limits_share_ratio(struct mm_size limit)
{
	return limit.kind == MM_SIZE_SHARE && limit.amount > 0 ?
		       (double)MM_FULL_SHARE / (double)limit.amount :
		       0;
}

double mm_limits_pool_ratio(const struct mm_spec *spec, const struct mm_rules *rules)
{
	double ratio = mm_limits_share_ratio(spec->sizes[MM_KEY_MAX]);
	double high_ratio = mm_limits_share_ratio(spec->sizes[MM_KEY_HIGH]);

	if (rules->at_high != MM_AT_HIGH_LIFT && high_ratio > ratio)
		ratio = high_ratio;
	return ratio > 1 && !spec->by_default ? ratio : 0;
}

uint64_t mm_limits_least_request_bytes(const struct mm_spec *spec, const struct mm_rules *rules,
				       uint64_t peak_bytes)
{
	double held_bytes = (double)mm_max(peak_bytes, rules->floor_bytes);
	double high_ratio = mm_limits_share_ratio(spec->sizes[MM_KEY_HIGH]);
	uint64_t bytes = (uint64_t)(held_bytes * mm_limits_pool_ratio(spec, rules));

	if (spec->by_default || high_ratio <= 1)
		return bytes;
	return mm_max(bytes, (uint64_t)((double)rules->floor_bytes * high_ratio));
}

uint64_t mm_limits_fixed_bytes(const struct mm_spec *spec)
{
	double ratio = mm_limits_share_ratio(spec->sizes[MM_KEY_MAX]);
	uint64_t bytes = 0;

	/* The warning must come under the limit. */
	for (enum mm_key key = 0; key < MM_SIZE_KEYS && !spec->by_default; key++)
		if (spec->sizes[key].kind == MM_SIZE_BYTES)
			bytes = mm_max(bytes,
				       spec->sizes[key].amount + (key == MM_KEY_WARN) * MM_MIB);
	return ratio > 1 ? (uint64_t)((double)bytes * ratio) : bytes;
}

uint64_t mm_limits_least_accepted_bytes(const struct mm_spec *spec, const struct mm_rules *rules)
{
	uint64_t bytes = mm_limits_fixed_bytes(spec);

	for (enum mm_key key = MM_KEY_MAX; key <= MM_KEY_TASK_MAX; key++)
		if (spec->sizes[key].kind == MM_SIZE_SHARE)
			bytes = mm_max(bytes, mm_divide_up(rules_floor(rules, key) * MM_FULL_SHARE,
							   spec->sizes[key].amount));
	return bytes;
}

uint64_t mm_limits_swap_bytes(const struct mm_allowance *allowance)
{
	return bytes_or(allowance->rules.swap, allowance->request_bytes, MM_UNLIMITED);
}

uint64_t mm_limits_warn_bytes(const struct mm_spec *spec, uint64_t max_bytes,
			      uint64_t request_bytes)
{
	struct mm_size warn = spec->sizes[MM_KEY_WARN];

	if (spec->never_warn)
		return MM_UNLIMITED;
	if (warn.kind == MM_SIZE_BYTES)
		return warn.amount;
	/* Without a limit, warn only if the user asked to, and relative to the request. */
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
	/* Swapping keeps a job at memory.high, until swap is full or cannot help. */
	if (can_swap)
		return resident_need_bytes > limits.high_bytes + MARGIN_BYTES;
	/* Lift slightly early: the last cache to be reclaimed is the program's own code. */
	return resident_need_bytes + MARGIN_BYTES + limits.high_bytes / 50 >= limits.high_bytes;
}

bool mm_limits_overrun(struct mm_limits limits, uint64_t usage_bytes)
{
	return mm_sub_sat(usage_bytes, limits.high_bytes) >
	       mm_min(limits.high_bytes / 50, MARGIN_BYTES);
}

uint64_t mm_limits_safe_max(uint64_t wanted_bytes, uint64_t in_force_bytes,
			    uint64_t resident_need_bytes)
{
	if (resident_need_bytes < wanted_bytes)
		return wanted_bytes;
	return mm_max(wanted_bytes, mm_min(in_force_bytes, resident_need_bytes + MARGIN_BYTES));
}
