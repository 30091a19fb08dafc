#include "unit.h"

#include "core/headroom.h"

#define MAX_BYTES MIB(1000)

struct job {
	struct mm_headroom headroom;
	struct mm_sample sample;
};

/* Samples every 10 ms while usage goes evenly to `mib`. */
static bool is_near_after(struct job *job, uint64_t ms, uint64_t mib)
{
	int64_t from_bytes = (int64_t)job->sample.usage_after_bytes;

	for (int64_t passed_ms = 10; passed_ms <= (int64_t)ms; passed_ms += 10) {
		job->sample.time_ms += 10;
		job->sample.usage_after_bytes =
			(uint64_t)(from_bytes +
				   ((int64_t)MIB(mib) - from_bytes) * passed_ms / (int64_t)ms);
		mm_headroom_add(&job->headroom, &job->sample);
	}
	return mm_headroom_is_low(&job->headroom, MAX_BYTES);
}

TEST(a_slow_leak_is_near_only_at_the_very_limit)
{
	struct job job = { 0 };

	assert_false(is_near_after(&job, 90000, 900));
	assert_false(is_near_after(&job, 9000, 990));
	assert_true(is_near_after(&job, 900, 999));
	assert_true(is_near_after(&job, 5000, 999));
	assert_false(mm_headroom_is_low(&job.headroom, MM_UNLIMITED));
}

TEST(a_rush_is_near_until_it_has_stopped_for_a_while)
{
	struct job job = { 0 };

	assert_true(is_near_after(&job, 1000, 900));
	assert_true(is_near_after(&job, 100, 895));
	assert_false(is_near_after(&job, 400, 895));
}

TEST(after_a_kill_it_is_near_until_the_memory_is_freed)
{
	struct job job = { 0 };

	is_near_after(&job, 9000, 800);
	assert_true(is_near_after(&job, 200, 1000));
	assert_true(is_near_after(&job, 20, 1000));
	assert_false(is_near_after(&job, 10, 800));
}

TEST(cache_at_the_limit_is_not_near)
{
	struct job job = { .sample.cache_bytes = MIB(500) };

	assert_false(is_near_after(&job, 5000, 1000));
}

RUN_TESTS(cmocka_unit_test(a_slow_leak_is_near_only_at_the_very_limit),
	  cmocka_unit_test(a_rush_is_near_until_it_has_stopped_for_a_while),
	  cmocka_unit_test(after_a_kill_it_is_near_until_the_memory_is_freed),
	  cmocka_unit_test(cache_at_the_limit_is_not_near))
