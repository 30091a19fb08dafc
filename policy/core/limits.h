/* From a request to memory.high and memory.max. */
#ifndef MM_CORE_LIMITS_H
#define MM_CORE_LIMITS_H

#include "core/spec.h"

#include <stdbool.h>

struct mm_limits {
	uint64_t high_bytes; /* either may be MM_UNLIMITED */
	uint64_t max_bytes;
};

/* What Slurm gave a job or a step on one node. */
struct mm_allowance {
	uint64_t request_bytes; /* MM_UNKNOWN where Slurm does not allocate memory */
	uint64_t slurm_max_bytes; /* the memory.max that Slurm wrote, or MM_UNLIMITED */
	uint64_t job_max_bytes; /* for a step, the limit around it; else MM_UNLIMITED */
};

/* Refuse a spec that does not fit the allowance. */
int mm_limits_check(const struct mm_spec *spec, const struct mm_allowance *allowance,
		    struct mm_error *error);

/* The limits for `shared`. Never above the allowance, even if that shrank after the check. */
struct mm_limits mm_limits_plan(const struct mm_spec *spec, const struct mm_allowance *allowance);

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
