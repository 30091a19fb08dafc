/* Random histories of a simulated cgroup, with every kind of change between two samples. */
#include "unit.h"

#include "simulation.h"

#include <inttypes.h>

#define HISTORIES 20000
#define SLACK (MM_MIB / 2)

enum change { TOUCH, FREE, FREE_SHM, WRITE_SHM, WRITE_FILE, NODE_RECLAIM, DELETE_FILE, CHANGES };

static void apply(struct simulation *cgroup, enum change change, uint64_t bytes)
{
	if (change == TOUCH)
		touch(cgroup, bytes);
	else if (change == FREE)
		shrink(&cgroup->anon, bytes);
	else if (change == FREE_SHM)
		shrink(&cgroup->shm, bytes);
	else if (change == WRITE_SHM)
		grow(cgroup, &cgroup->shm, bytes);
	else if (change == WRITE_FILE)
		grow(cgroup, &cgroup->cache, bytes);
	else if (change == NODE_RECLAIM)
		cgroup->counters.reclaimed_bytes += shrink(&cgroup->cache, bytes);
	else
		shrink(&cgroup->cache, bytes);
}

static uint64_t random_size(uint64_t *seed)
{
	return random_below(seed, MM_MIB << random_below(seed, 10));
}

static struct simulation random_cgroup(uint64_t *seed)
{
	struct simulation cgroup = { .estimator.slack_bytes = SLACK };

	cgroup.can_reset = random_below(seed, 2);
	cgroup.limit = MIB(64 + random_below(seed, 2000));
	cgroup.stock = random_below(seed, SLACK);
	return cgroup;
}

/*
 * Changes in any order, except the case that no counter reveals: a tmpfs spike in the same tick in
 * which cache was deleted and then written again.
 */
static void random_tick(struct simulation *cgroup, uint64_t *seed)
{
	bool with_tmpfs = random_below(seed, 3) == 0;
	bool deleted = cgroup->cache < cgroup->estimator.last.cache_bytes;
	uint64_t added;

	for (uint64_t count = random_below(seed, 8); count > 0; count--) {
		enum change change = (enum change)random_below(seed, CHANGES);

		if ((change == WRITE_SHM && !with_tmpfs) ||
		    (change == WRITE_FILE && with_tmpfs && deleted))
			continue;
		deleted |= change == DELETE_FILE;
		apply(cgroup, change, random_size(seed));
	}
	added = with_tmpfs && deleted ? 0 : random_size(seed) / 16;
	racy_tick(cgroup, added, random_below(seed, 4) ? 0 : random_size(seed) / 16);
}

static uint64_t sum_of(const struct mm_parts *parts)
{
	return parts->private_bytes + parts->shared_bytes + parts->locked_file_bytes +
	       parts->kernel_bytes + parts->swap_bytes + parts->spike_bytes;
}

TEST(the_range_always_holds_the_true_peak)
{
	for (uint64_t history = 0; history < HISTORIES; history++) {
		uint64_t seed = history;
		struct simulation cgroup = random_cgroup(&seed);
		const struct mm_peak *peak = &cgroup.estimator.peak;

		cgroup.swap_limit = history % 4 ? 0 : MIB(500);
		for (uint64_t ticks = 1 + random_below(&seed, 30); ticks > 0; ticks--) {
			random_tick(&cgroup, &seed);
			if (peak->range_bytes[0] > cgroup.true_peak + SLACK ||
			    peak->range_bytes[1] < cgroup.true_peak)
				fail_msg("seed %" PRIu64 ": %" PRIu64 " is outside %" PRIu64
					 "..%" PRIu64,
					 history, cgroup.true_peak, peak->range_bytes[0],
					 peak->range_bytes[1]);
			assert_in_range(peak->bytes, peak->range_bytes[0], peak->likely_bytes[1]);
			assert_true(peak->likely_bytes[1] <= peak->range_bytes[1]);
			assert_int_equal(sum_of(&peak->parts), peak->bytes);
		}
	}
}

/* Ticks in which only need changes, mixed with ticks in which only the cache does. */
static void take_turns(struct simulation *cgroup, uint64_t *seed)
{
	for (int ticks = 0; ticks < 30; ticks++) {
		bool cache_turn = random_below(seed, 2);

		for (uint64_t count = random_below(seed, 5); count > 0; count--) {
			enum change of_cache = random_below(seed, 2) ? WRITE_FILE : DELETE_FILE;
			enum change of_need = random_below(seed, 2) ? TOUCH : FREE;

			apply(cgroup, cache_turn ? of_cache : of_need, random_size(seed));
		}
		tick(cgroup);
	}
}

TEST(the_likely_range_always_holds_the_true_peak)
{
	for (uint64_t history = 0; history < HISTORIES; history++) {
		uint64_t seed = history;
		struct simulation cgroup = random_cgroup(&seed);
		const struct mm_peak *peak = &cgroup.estimator.peak;

		take_turns(&cgroup, &seed);
		assert_in_range(cgroup.true_peak, mm_sub_sat(peak->likely_bytes[0], SLACK),
				peak->likely_bytes[1]);
		if (cgroup.can_reset && peak->bytes + MIB(2) < cgroup.true_peak)
			fail_msg("seed %" PRIu64 ": missed a spike on a kernel that resets",
				 history);
	}
}

TEST(with_a_constant_cache_the_peak_is_exact)
{
	for (uint64_t history = 0; history < HISTORIES; history++) {
		uint64_t seed = history;
		struct simulation cgroup = random_cgroup(&seed);

		grow(&cgroup, &cgroup.cache, random_size(&seed));
		tick(&cgroup);
		cgroup.counters.time_ms += 2000;
		cgroup.limit += MM_TIB;
		for (int ticks = 0; ticks < 20; ticks++) {
			for (uint64_t count = random_below(&seed, 6); count > 0; count--) {
				enum change change = (enum change)random_below(&seed, WRITE_FILE);

				apply(&cgroup, change, random_size(&seed));
			}
			tick(&cgroup);
		}
		assert_in_range(cgroup.estimator.peak.bytes, cgroup.true_peak,
				cgroup.true_peak + SLACK);
	}
}
