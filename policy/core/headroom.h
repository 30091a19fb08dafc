/* Whether a cgroup is at its limit with nothing left to reclaim, or about to be. */
#ifndef MM_CORE_HEADROOM_H
#define MM_CORE_HEADROOM_H

#include "core/peak.h"

/* Zero-initialize. */
struct mm_headroom {
	uint64_t held_bytes; /* usage minus cache, at the last sample */
	uint64_t least_bytes[2]; /* minimum of held_bytes in the previous and current periods */
	uint64_t period_end_ms;
};

void mm_headroom_add(struct mm_headroom *headroom, const struct mm_sample *sample);

/* Whether it would reach `max_bytes` if it rose again as it did in the last half second. */
bool mm_headroom_is_low(const struct mm_headroom *headroom, uint64_t max_bytes);

#endif
