#include "core/headroom.h"

#include "core/units.h"

#define PERIOD_MS 250
#define MARGIN_BYTES (2 * MM_MIB)

void mm_brink_add(struct mm_brink *brink, const struct mm_sample *sample)
{
	uint64_t *least = brink->least_bytes;
	/* Not the need: a dying process's pages leave the kernel's lists before they are freed. */
	uint64_t bytes =
		mm_less(sample->usage_after_bytes, sample->cache_bytes + sample->lazy_bytes);

	least[1] = mm_min(least[1], bytes);
	if (sample->time_ms >= brink->period_end_ms) {
		brink->period_end_ms = sample->time_ms + PERIOD_MS;
		least[0] = least[1];
		least[1] = bytes;
	}
	brink->held_bytes = bytes;
}

bool mm_brink_is_near(const struct mm_brink *brink, uint64_t max_bytes)
{
	uint64_t rise_bytes =
		brink->held_bytes - mm_min(brink->least_bytes[0], brink->least_bytes[1]);

	return brink->held_bytes + rise_bytes + MARGIN_BYTES >= max_bytes;
}
