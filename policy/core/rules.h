/* What a site allows and imposes on a node. */
#ifndef MM_CORE_RULES_H
#define MM_CORE_RULES_H

#include "core/spec.h"

enum mm_at_high { MM_AT_HIGH_LIFT, MM_AT_HIGH_KILL, MM_AT_HIGH_THROTTLE };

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

/* The least that max, high or task-max may be. */
uint64_t mm_rules_floor(const struct mm_rules *rules, enum mm_key key);

/* Refuse a user's spec that the site does not allow, whatever the request. */
int mm_rules_check(const struct mm_rules *rules, const struct mm_spec *spec,
		   struct mm_error *error);

#endif
