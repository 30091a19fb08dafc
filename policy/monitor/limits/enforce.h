/* Keeping one cgroup's limits as planned, while Slurm writes its own over them. */
#ifndef MM_MONITOR_LIMITS_ENFORCE_H
#define MM_MONITOR_LIMITS_ENFORCE_H

#include "cgroup/tree.h"
#include "monitor/sample/meter.h"

enum mm_authority {
	MM_HANDS_OFF,
	MM_LIFT_ONLY, /* Slurm's limits stand, but nothing may crawl above its memory.high */
	MM_SET_LIMITS,
};

struct mm_enforcer {
	char path[MM_CGROUP_PATH_SIZE];
	enum mm_authority authority;
	struct mm_spec spec;
	uint64_t request_bytes;
	uint64_t outer_max_bytes;
	struct mm_rules rules; /* as they were when the job started */
	struct mm_limits slurms; /* the last that anyone else wrote */
	struct mm_limits planned; /* before any lift */
	struct mm_limits in_force;
	uint64_t held_at_ms; /* when usage was last seen at or under memory.high */
	bool lifted;
	bool held_down; /* need has reached memory.high, and the site throttles there */
};

/* Starts with its hands off. */
void mm_enforcer_init(struct mm_enforcer *enforcer, const char *path, uint64_t request_bytes,
		      struct mm_rules rules);

/* Refuse a spec that does not fit what Slurm allows. Call mm_enforcer_enforce first. */
int mm_enforcer_check(const struct mm_enforcer *enforcer, const struct mm_spec *spec,
		      struct mm_error *error);

/* Look at the limits, and put them right. */
int mm_enforcer_enforce(struct mm_enforcer *enforcer, const struct mm_meter *meter,
			struct mm_error *error);

/* Whether memory.high is ours, and need has yet to reach it. */
bool mm_enforcer_watches_high(const struct mm_enforcer *enforcer);

/* True once, when the last sample has reached memory.high. Lifts it, unless the site throttles. */
bool mm_enforcer_meet_high(struct mm_enforcer *enforcer, const struct mm_meter *meter);

/* The request under which its limit would just hold the peak; 0 if that is no share of it. */
uint64_t mm_enforcer_least_request_bytes(const struct mm_enforcer *enforcer,
					 const struct mm_meter *meter);

#endif
