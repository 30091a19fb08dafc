/* From a request to memory.high and memory.max. */
#ifndef MM_CORE_LIMITS_H
#define MM_CORE_LIMITS_H

#include "core/rules.h"

#include <stdbool.h>

struct mm_limits {
	uint64_t high_bytes; /* either may be MM_UNLIMITED */
	uint64_t max_bytes;
};

/* What Slurm gave a job or a step on one node. */
struct mm_allowance {
	uint64_t request_bytes; /* MM_UNKNOWN where Slurm does not allocate memory */
	uint64_t slurm_max_bytes; /* the memory.max that Slurm wrote, or MM_UNLIMITED */
	uint64_t outer_max_bytes; /* the limit around it, such as a step's job's; or MM_UNLIMITED */
	struct mm_rules rules;
};

/* Refuse a spec that does not fit the allowance. */
int mm_limits_check(const struct mm_spec *spec, const struct mm_allowance *allowance,
		    struct mm_error *error);

/* The pool's limits. Never above the allowance, even if that shrank after the check. */
struct mm_limits mm_limits_plan(const struct mm_spec *spec, const struct mm_allowance *allowance);

/* What the tasks of one step on one node draw on. */
struct mm_pool {
	uint64_t request_bytes;
	uint64_t max_bytes;
	uint64_t task_count;
};

/* Each task's memory.max, or MM_UNLIMITED. A percentage is of the request that the spec came with.
 */
uint64_t mm_limits_task_bytes(const struct mm_spec *spec, uint64_t request_bytes,
			      struct mm_pool pool);

/* The request over that limit, where the limit falls with the request; else 0. */
double mm_limits_share_ratio(struct mm_size limit);

/* The same for the pool's memory.max, where that is under the request. */
double mm_limits_pool_ratio(const struct mm_spec *spec, const struct mm_rules *rules);

/* The request whose shares would just hold this peak and reach the floor; 0 if there is none. */
uint64_t mm_limits_least_request_bytes(const struct mm_spec *spec, const struct mm_rules *rules,
				       uint64_t peak_bytes);

/* The least request that the spec's sizes in bytes fit in; 0 if it has none. */
uint64_t mm_limits_fixed_bytes(const struct mm_spec *spec);

/* The most swap that the site allows, or MM_UNLIMITED. */
uint64_t mm_limits_swap_bytes(const struct mm_allowance *allowance);

/* The need at which to warn, under this limit; MM_UNLIMITED for never. */
uint64_t mm_limits_warn_bytes(const struct mm_spec *spec, uint64_t max_bytes,
			      uint64_t request_bytes);

/* Whether memory.high has begun to slow the job, and no longer only trims its cache. */
bool mm_limits_must_lift(struct mm_limits limits, uint64_t resident_need_bytes, bool can_swap);

/* Whether reclaim is failing to hold usage at memory.high. If that lasts, the job crawls. */
bool mm_limits_overrun(struct mm_limits limits, uint64_t usage_bytes);

/* The wanted memory.max, or the nearest to it that would not kill a running job. */
uint64_t mm_limits_safe_max(uint64_t wanted_bytes, uint64_t in_force_bytes,
			    uint64_t resident_need_bytes);

#endif
