/* A cgroup as the kernel accounts it, that also knows its true peak. */
#ifndef MM_TEST_SIMULATION_H
#define MM_TEST_SIMULATION_H

#include "base/units.h"
#include "measure/peak.h"

struct simulation {
	bool can_reset; /* Linux 6.12 */
	uint64_t limit;
	uint64_t swap_limit;
	uint64_t anon;
	uint64_t shm;
	uint64_t cache;
	uint64_t swap;
	uint64_t stock; /* charged ahead of use, per CPU */
	uint64_t true_peak;
	struct mm_sample counters;
	struct mm_estimator estimator;
};

static inline uint64_t usage(const struct simulation *cgroup)
{
	return cgroup->anon + cgroup->shm + cgroup->cache + cgroup->stock;
}

static inline uint64_t shrink(uint64_t *pool, uint64_t bytes)
{
	bytes = mm_min(bytes, *pool);
	*pool -= bytes;
	return bytes;
}

/* At the limit, cache goes first and then anonymous memory; what still does not fit is refused. */
static inline uint64_t grow(struct simulation *cgroup, uint64_t *pool, uint64_t bytes)
{
	uint64_t lack = mm_sub_sat(usage(cgroup) + bytes, cgroup->limit);

	if (lack > 0) {
		uint64_t freed = shrink(&cgroup->cache, lack);
		uint64_t swapped = shrink(&cgroup->anon,
					  mm_min(lack - freed, cgroup->swap_limit - cgroup->swap));

		cgroup->swap += swapped;
		cgroup->counters.reclaimed_bytes += freed + swapped;
		cgroup->counters.limit_hits++;
		cgroup->counters.reached_bytes = cgroup->limit;
		bytes -= lack - freed - swapped;
	}
	*pool += bytes;
	cgroup->counters.mark_bytes = mm_max(cgroup->counters.mark_bytes, usage(cgroup));
	cgroup->true_peak = mm_max(cgroup->true_peak, cgroup->anon + cgroup->shm + cgroup->swap);
	return bytes;
}

static inline void touch(struct simulation *cgroup, uint64_t bytes)
{
	cgroup->counters.faulted_bytes += grow(cgroup, &cgroup->anon, bytes);
}

static inline void spike(struct simulation *cgroup, uint64_t bytes)
{
	touch(cgroup, bytes);
	shrink(&cgroup->anon, bytes);
}

/*
 * Sample as cgroup/reader.c does. The cache may grow before memory.stat is read, and shrink after.
 */
static inline void racy_tick(struct simulation *cgroup, uint64_t added, uint64_t deleted)
{
	struct mm_sample *counters = &cgroup->counters;
	struct mm_sample sample;

	counters->time_ms += 10;
	sample = *counters;
	sample.usage_before_bytes = usage(cgroup);
	counters->reached_bytes = 0;
	counters->mark_is_fresh = cgroup->can_reset && sample.mark_bytes > usage(cgroup) + MM_MIB;
	if (counters->mark_is_fresh)
		counters->mark_bytes = usage(cgroup);
	grow(cgroup, &cgroup->cache, mm_min(added, cgroup->limit - usage(cgroup)));
	sample.cache_bytes = cgroup->cache;
	sample.private_bytes = cgroup->anon;
	sample.shared_bytes = cgroup->shm;
	sample.swap_bytes = cgroup->swap;
	shrink(&cgroup->cache, deleted);
	sample.usage_after_bytes = usage(cgroup);
	mm_estimator_add(&cgroup->estimator, &sample);
}

static inline void tick(struct simulation *cgroup)
{
	racy_tick(cgroup, 0, 0);
}

#endif
