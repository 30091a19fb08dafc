#include "core/headroom.h"

#include "core/units.h"

#define PERIOD_MS 250
#define MARGIN_BYTES (2 * MM_MIB)

void mm_headroom_add(struct mm_headroom *headroom, const struct mm_sample *sample)
{
	uint64_t *least = headroom->least_bytes;
	/* Use usage, not need: a dying process's pages leave the LRU before they are freed. */
	uint64_t bytes =
		mm_sub_sat(sample->usage_after_bytes, sample->cache_bytes + sample->lazy_bytes);

	least[1] = mm_min(least[1], bytes);
	if (sample->time_ms >= headroom->period_end_ms) {
		headroom->period_end_ms = sample->time_ms + PERIOD_MS;
		least[0] = least[1];
		least[1] = bytes;
	}
	headroom->held_bytes = bytes;
}

bool mm_headroom_is_low(const struct mm_headroom *headroom, uint64_t max_bytes)
{
	uint64_t rise_bytes =
		headroom->held_bytes - mm_min(headroom->least_bytes[0], headroom->least_bytes[1]);

	return headroom->held_bytes + rise_bytes + MARGIN_BYTES >= max_bytes;
}
