#include "unit.h"

#include "measure/peak.h"

#define MAX_BYTES MIB(1000)

struct job {
	struct mm_fullness fullness;
	struct mm_sample sample;
};

/* Samples every 10 ms while usage goes evenly to `mib`. */
static bool is_low_after(struct job *job, uint64_t ms, uint64_t mib)
{
	int64_t from_bytes = (int64_t)job->sample.usage_after_bytes;

	for (int64_t passed_ms = 10; passed_ms <= (int64_t)ms; passed_ms += 10) {
		job->sample.time_ms += 10;
		job->sample.usage_after_bytes =
			(uint64_t)(from_bytes +
				   ((int64_t)MIB(mib) - from_bytes) * passed_ms / (int64_t)ms);
		mm_fullness_add(&job->fullness, &job->sample);
	}
	return mm_fullness_ms_to_max(&job->fullness, MAX_BYTES) <= MM_NEAR_MAX_MS;
}

TEST(a_slow_leak_has_low_headroom_only_at_the_limit)
{
	struct job job = { 0 };

	assert_false(is_low_after(&job, 90000, 900));
	assert_false(is_low_after(&job, 9000, 990));
	assert_true(is_low_after(&job, 900, 999));
	assert_true(is_low_after(&job, 5000, 999));
	assert_int_equal(mm_fullness_ms_to_max(&job.fullness, MM_UNLIMITED), MM_UNLIMITED);
}

TEST(headroom_stays_low_for_a_while_after_a_fast_rise)
{
	struct job job = { 0 };

	assert_true(is_low_after(&job, 1000, 900));
	assert_true(is_low_after(&job, 100, 895));
	assert_false(is_low_after(&job, 400, 895));
}

TEST(headroom_stays_low_after_a_kill_until_memory_is_freed)
{
	struct job job = { 0 };

	is_low_after(&job, 9000, 800);
	assert_true(is_low_after(&job, 200, 1000));
	assert_true(is_low_after(&job, 20, 1000));
	assert_false(is_low_after(&job, 10, 800));
}

TEST(page_cache_counts_as_headroom)
{
	struct job job = { .sample.cache_bytes = MIB(500) };

	assert_false(is_low_after(&job, 5000, 1000));
}
