#include "core/interval.h"

#include "core/units.h"

/*
 * While the cache size is constant, memory.peak gives the exact peak, so slow sampling loses
 * nothing. Otherwise the error is at most the cache's change in one tick: keep that under a quarter
 * of the tolerance.
 */
uint64_t mm_interval_next_ms(const struct mm_estimator *estimator, uint64_t interval_ms,
			     uint64_t elapsed_ms)
{
	uint64_t allowed_bytes = mm_peak_tolerance_bytes(estimator->peak.bytes) / 4;
	/* Slow down gradually, because file I/O comes in bursts. */
	uint64_t next_ms = interval_ms + interval_ms / 8 + 1;

	if (estimator->cache_moved_bytes > allowed_bytes)
		next_ms =
			mm_min(next_ms, elapsed_ms * allowed_bytes / estimator->cache_moved_bytes);
	return mm_min(mm_max(next_ms, MM_FAST_TICK_MS), MM_SLOW_TICK_MS);
}

uint64_t mm_interval_until_ms(const struct mm_estimator *estimator, uint64_t mark_bytes,
			      uint64_t elapsed_ms)
{
	uint64_t left_bytes = mm_sub_sat(mark_bytes, estimator->resident_need_bytes);

	if (estimator->rise_bytes < MM_MIB || left_bytes / estimator->rise_bytes > MM_SLOW_TICK_MS)
		return MM_SLOW_TICK_MS;
	return mm_max(elapsed_ms * left_bytes / estimator->rise_bytes, MM_FAST_TICK_MS);
}
