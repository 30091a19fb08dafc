/*
 * What samples of a cgroup say: its peak, how full it is, and when to sample again.
 *
 * The peak is that of "need": the memory that the kernel cannot drop, so usage without page cache.
 * Samples of need miss short spikes, and the kernel's high-water mark (memory.peak, "the mark")
 * includes page cache; the estimator combines the two. docs/internals.md has the reasoning.
 */
#ifndef MM_MEASURE_PEAK_H
#define MM_MEASURE_PEAK_H

#include <stdbool.h>
#include <stdint.h>

#define MM_FAST_TICK_MS 10
#define MM_SLOW_TICK_MS 125

/* One reading of a cgroup. "Usage" is need plus cache, without swap. */
struct mm_sample {
	uint64_t time_ms;
	uint64_t mark_bytes; /* memory.peak */
	bool mark_is_fresh; /* it was reset at the previous sample */
	uint64_t usage_before_bytes; /* memory.current, read before and after memory.stat */
	uint64_t usage_after_bytes;
	uint64_t cache_bytes; /* all that the kernel can drop: file pages and reclaimable slab */
	uint64_t private_bytes;
	uint64_t shared_bytes;
	uint64_t locked_file_bytes;
	uint64_t kernel_bytes;
	uint64_t swap_bytes;
	uint64_t hugetlb_bytes; /* of private_bytes, on a node that charges such pages */
	uint64_t lazy_bytes; /* of private_bytes: freed with MADV_FREE, and perhaps written again */
	uint64_t file_cache_bytes; /* of cache_bytes */
	uint64_t mapped_bytes; /* of file_cache_bytes; a lower bound */
	uint64_t reached_bytes; /* the cgroup's own limit, if hit since the previous sample */
	/* Running totals: */
	uint64_t reclaimed_bytes;
	uint64_t faulted_bytes;
	uint64_t refaulted_bytes; /* file pages read again after their eviction */
	uint64_t limit_hits; /* anywhere in the job */
};

/* What a peak was made of. The parts add up to it. */
struct mm_parts {
	uint64_t private_bytes;
	uint64_t shared_bytes;
	uint64_t locked_file_bytes;
	uint64_t kernel_bytes;
	uint64_t swap_bytes;
	uint64_t spike_bytes; /* came and went between two samples, so its kind is unknown */
};

struct mm_peak {
	uint64_t bytes;
	uint64_t range_bytes[2]; /* the highest measured need, and a bound on the true peak */
	uint64_t likely_bytes[2]; /* that range, narrowed by the job's page faults */
	uint64_t cache_bytes; /* the most cache seen at any time */
	uint64_t lazy_bytes; /* how much of the peak may have been freed with MADV_FREE */
	struct mm_parts parts;
};

/*
 * Zero-initialize, then set the first two fields. "Unlisted" usage is the part of memory.current
 * that no item of memory.stat accounts for.
 */
struct mm_estimator {
	uint64_t slack_bytes; /* how far the kernel's counters may lag */
	uint64_t max_precharged_bytes; /* unlisted usage up to this is per-CPU charge stock */
	struct mm_peak peak;
	struct mm_peak latest; /* peak between the last two samples; only bytes and parts */
	struct mm_sample last;
	uint64_t rise_bytes; /* of need, between the last two samples */
	uint64_t resident_need_bytes; /* at the last sample, without MADV_FREE pages */
	uint64_t unlisted_bytes[2]; /* minimum unlisted usage in the previous and current periods */
	uint64_t precharged_bytes; /* at the last sample */
	uint64_t period_end_ms;
	uint64_t explained_hits; /* limit_hits when reclaim last showed in a sample */
	uint64_t cache_moved_bytes; /* between the last two samples */
	uint64_t cache_active_until_ms;
	bool unfaulted_grew;
};

/* Whether memory.stat is stale: its items no longer add up to memory.current. */
bool mm_estimator_items_lag(const struct mm_estimator *estimator, const struct mm_sample *sample);

/*
 * Whether memory.stat is stale at a limit, where usage stays flat: limit hits increase but reclaim
 * does not. Only for a job's top cgroup.
 */
bool mm_estimator_reclaim_lags(const struct mm_estimator *estimator,
			       const struct mm_sample *sample);

/* When `earlier` is discarded, copy its high-water mark and limit hit into `later`. */
void mm_sample_merge(struct mm_sample *later, const struct mm_sample *earlier);

/* Whether nothing has happened in the cgroup since the last sample, not even a page fault. */
bool mm_estimator_is_idle(const struct mm_estimator *estimator, const struct mm_sample *sample);

/* Add the last sample again, for a time at which nothing is known to have changed. */
void mm_estimator_repeat(struct mm_estimator *estimator, uint64_t time_ms);

void mm_estimator_add(struct mm_estimator *estimator, const struct mm_sample *sample);

/* Add the first sample after a gap in monitoring. */
void mm_estimator_resume(struct mm_estimator *estimator, const struct mm_sample *sample);

/* The accuracy that we promise around a figure. */
uint64_t mm_peak_tolerance_bytes(uint64_t bytes);

/* Whether the true peak's likely range extends beyond that tolerance. */
bool mm_peak_in_doubt(const struct mm_peak *peak);

/* Correct a step's peak and its job's with each other: a step cannot exceed its job. */
void mm_peak_reconcile(struct mm_peak *step, struct mm_peak *job);

/* Make `peak` the higher of the two, with bounds that hold for both. */
void mm_peak_combine(struct mm_peak *peak, const struct mm_peak *other);

/* The wait before the next sample, given the last wait and the time between the last two. */
uint64_t mm_interval_next_ms(const struct mm_estimator *estimator, uint64_t interval_ms,
			     uint64_t elapsed_ms);

/* Time until need reaches `mark_bytes`, if it keeps rising as in the last `elapsed_ms`. */
uint64_t mm_interval_until_ms(const struct mm_estimator *estimator, uint64_t mark_bytes,
			      uint64_t elapsed_ms);

/* Whether a cgroup is at or near its limit, with nothing left to reclaim. Zero-initialize. */
struct mm_fullness {
	uint64_t held_bytes; /* usage minus cache, at the last sample */
	uint64_t least_bytes[2]; /* minimum of held_bytes in the previous and current periods */
	uint64_t period_end_ms;
};

void mm_fullness_add(struct mm_fullness *fullness, const struct mm_sample *sample);

/* A cgroup is near its limit if it could reach it in this time. */
#define MM_NEAR_MAX_MS 250

/* Time to reach `max_bytes` if its last half second's rise recurs every 250 ms; or MM_UNLIMITED. */
uint64_t mm_fullness_ms_to_max(const struct mm_fullness *fullness, uint64_t max_bytes);

#endif
