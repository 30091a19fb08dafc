/* How often to sample. */
#ifndef MM_CORE_INTERVAL_H
#define MM_CORE_INTERVAL_H

#include "core/peak.h"

#define MM_FAST_TICK_MS 10
#define MM_SLOW_TICK_MS 125

/* The wait before the next sample, given the last wait and the time between the last two. */
uint64_t mm_interval_next_ms(const struct mm_estimator *estimator, uint64_t interval_ms,
			     uint64_t elapsed_ms);

/* Time until need reaches `mark_bytes`, if it keeps rising as in the last `elapsed_ms`. */
uint64_t mm_interval_until_ms(const struct mm_estimator *estimator, uint64_t mark_bytes,
			      uint64_t elapsed_ms);

#endif
