/* From a request and the site's rules to memory.high and memory.max. */
#ifndef MM_LIMITS_LIMITS_H
#define MM_LIMITS_LIMITS_H

#include "limits/spec.h"

#include <stdbool.h>

enum mm_at_high { MM_AT_HIGH_LIFT, MM_AT_HIGH_KILL, MM_AT_HIGH_THROTTLE };

/* What a site allows and imposes on a node. */
struct mm_rules {
	unsigned models; /* bitmask of the models that users may pick, including `off` */
	struct mm_size ceiling; /* a share of the request, where Slurm sets no limit */
	uint64_t floor_bytes;
	enum mm_at_high at_high;
	struct mm_size swap; /* unset to leave it to Slurm */
};

#define MM_DEFAULT_RULES \
	((struct mm_rules){ .models = ~0U, \
			    .ceiling = { MM_SIZE_SHARE, MM_FULL_SHARE }, \
			    .floor_bytes = MM_FLOOR_BYTES })

/* Refuse a user's spec that the site does not allow, whatever the request. */
int mm_rules_check(const struct mm_rules *rules, const struct mm_spec *spec,
		   struct mm_error *error);

struct mm_limits {
	uint64_t high_bytes; /* either may be MM_UNLIMITED */
	uint64_t max_bytes;
};

/* What holds back a job or a step that has the limits of a larger request than Slurm reserves. */
struct mm_loan {
	uint64_t reserved_bytes; /* 0 if there is no loan */
	uint64_t cap_bytes; /* or MM_UNLIMITED */
};

/* The site's `borrow` and `retry-max` together. Either may be MM_UNLIMITED. */
uint64_t mm_loan_cap_bytes(uint64_t share, uint64_t most_bytes, uint64_t reserved_bytes);

/* What Slurm gave a job or a step on one node. */
struct mm_allowance {
	uint64_t request_bytes; /* MM_UNKNOWN where Slurm does not allocate memory */
	uint64_t slurm_max_bytes; /* the memory.max that Slurm wrote, or MM_UNLIMITED */
	uint64_t outer_max_bytes; /* the parent's limit (for a step, the job's), or MM_UNLIMITED */
	struct mm_rules rules;
	struct mm_loan loan; /* with one, Slurm's limit is that of the smaller request */
};

/* What one of Slurm's limits would be, had it reserved all of the request. */
uint64_t mm_limits_with_loan(const struct mm_allowance *allowance, uint64_t slurm_bytes);

/* Refuse a spec that does not fit the allowance. */
int mm_limits_check(const struct mm_spec *spec, const struct mm_allowance *allowance,
		    struct mm_error *error);

/* Limits for all tasks together. Never above the allowance, even if that shrank after the check. */
struct mm_limits mm_limits_plan(const struct mm_spec *spec, const struct mm_allowance *allowance);

/* The memory that a step's tasks share on one node. */
struct mm_pool {
	uint64_t request_bytes;
	uint64_t max_bytes;
	uint64_t task_count;
};

/* Each task's memory.max, or MM_UNLIMITED. A percentage in the spec is of `request_bytes`. */
uint64_t mm_limits_task_bytes(const struct mm_spec *spec, uint64_t request_bytes,
			      struct mm_pool pool);

/* request / limit, if the limit is a percentage of the request; otherwise 0. */
double mm_limits_share_ratio(struct mm_size limit);

/* The same ratio for the pool's memory.max; 0 unless that is below the request. */
double mm_limits_pool_ratio(const struct mm_spec *spec, const struct mm_rules *rules);

/*
 * The smallest request at which the spec's percentage limits fit this peak and are not below the
 * site's floor. 0 if no percentage limit is below the request.
 */
uint64_t mm_limits_least_request_bytes(const struct mm_spec *spec, const struct mm_rules *rules,
				       uint64_t peak_bytes);

/* The smallest request that allows the spec's absolute sizes; 0 if it has none. */
uint64_t mm_limits_fixed_bytes(const struct mm_spec *spec);

/* The same, and large enough that its percentages are not under the site's floor. */
uint64_t mm_limits_least_accepted_bytes(const struct mm_spec *spec, const struct mm_rules *rules);

/* The most swap that the site allows, or MM_UNLIMITED. */
uint64_t mm_limits_swap_bytes(const struct mm_allowance *allowance);

/* The need at which to warn, under this limit; MM_UNLIMITED for never. */
uint64_t mm_limits_warn_bytes(const struct mm_spec *spec, uint64_t max_bytes,
			      uint64_t request_bytes);

/* Whether memory.high has begun to slow the job, and no longer only trims its cache. */
bool mm_limits_must_lift(struct mm_limits limits, uint64_t resident_need_bytes, bool can_swap);

/* Whether reclaim fails to keep usage at memory.high, so that the kernel throttles the job. */
bool mm_limits_overrun(struct mm_limits limits, uint64_t usage_bytes);

/* The wanted memory.max, or the nearest to it that would not kill a running job. */
uint64_t mm_limits_safe_max(uint64_t wanted_bytes, uint64_t in_force_bytes,
			    uint64_t resident_need_bytes);

#endif
