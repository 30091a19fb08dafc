#include "unit.h"

#include "measure/buffers.h"
#include "monitor/detect/trend.h"

#define MONTH_MS (UINT64_C(30) * 86400 * 1000)
#define SAMPLES 4000

/* A job's size as a fraction of its maximum, at that fraction of its run time. */
typedef double shape(double time, double parameter);

static double steady(double time, double parameter)
{
	return time < parameter / 100 ? 0 : 1;
}
static double ramp_then_flat(double time, double parameter)
{
	return time < 0.8 * parameter ? time / (0.8 * parameter) : 1;
}
static double sawtooth(double time, double parameter)
{
	double teeth = time * (2 + 60 * parameter);
	return 0.2 + 0.8 * (teeth - (int)teeth);
}
static double load_then_free(double time, double parameter)
{
	return time < 0.7 * parameter ? time / (0.7 * parameter) : 0.4;
}

static double jump(double time, double parameter)
{
	return time < parameter ? 0.3 : 1;
}
static double two_jumps(double time, double parameter)
{
	return time < parameter / 2 ? 0.2 : time < parameter ? 0.6 : 1;
}
static double saturating(double time, double parameter)
{
	return time / (time + parameter / 10);
}
static double leak(double time, double parameter)
{
	return time < 0.05 ? time * 10 * parameter : parameter / 2 + (time - 0.05) / 2;
}
static double late_leak(double time, double parameter)
{
	return time < parameter / 2 ? 0.3 : 0.3 + (time - parameter / 2) / 2;
}

static struct mm_level private_level(uint64_t time_ms, uint64_t bytes)
{
	return (struct mm_level){ .time_ms = time_ms, .private_bytes = bytes };
}

/* Simulate a job of 20 s to a month, with 1% noise. Returns its run time. */
static uint64_t simulate_job(struct mm_timeline *timeline, shape *form, uint64_t *seed)
{
	uint64_t runtime_ms = mm_min(UINT64_C(20000) << random_below(seed, 18), MONTH_MS);
	double parameter = (double)(10 + random_below(seed, 85)) / 100;

	*timeline = (struct mm_timeline){ 0 };
	for (uint64_t i = 0; i <= SAMPLES; i++)
		mm_timeline_add(timeline,
				private_level(runtime_ms * i / SAMPLES,
					      (uint64_t)(form((double)i / SAMPLES, parameter) *
							 (double)MIB(1000)) +
						      random_below(seed, MIB(10))));
	return runtime_ms;
}

TEST(healthy_shapes_are_never_growth)
{
	shape *const forms[] = { steady, load_then_free, ramp_then_flat, sawtooth,
				 jump,	 two_jumps,	 saturating };
	struct mm_timeline timeline;
	struct mm_growth growth;
	uint64_t seed = 1;

	for (size_t round = 0; round < 600; round++) {
		simulate_job(&timeline, forms[round % MM_COUNT(forms)], &seed);
		if (mm_growth_find(&timeline, MM_AT_CLEAN_END, &growth))
			fail_msg("shape %zu in round %zu", round % MM_COUNT(forms), round);
	}
}

TEST(a_leak_is_found_with_its_rate_and_without_the_start_up)
{
	struct mm_timeline timeline;
	struct mm_growth growth;
	uint64_t seed = 2;

	for (int round = 0; round < 200; round++) {
		uint64_t runtime_ms = simulate_job(&timeline, round % 2 ? leak : late_leak, &seed);

		assert_true(mm_growth_find(&timeline, MM_AT_CLEAN_END, &growth));
		assert_in_range(growth.bytes_per_second * (double)runtime_ms / 1000, MIB(460),
				MIB(540));
		assert_in_range(growth.from.time_ms, runtime_ms / 50, runtime_ms / 20 * 11);
	}
}

/* Three minutes at 2 MiB/s, and then `ending_s` at that size. */
static bool finds_rise_before(uint64_t ending_s, uint64_t mib, enum mm_growth_trigger trigger)
{
	struct mm_timeline timeline = { 0 };
	struct mm_growth growth;

	for (uint64_t second = 0; second <= 180 + ending_s; second++)
		mm_timeline_add(&timeline, private_level(second * 1000,
							 MIB(second <= 180 ? 2 * second : mib)));
	if (!mm_growth_find(&timeline, trigger, &growth))
		return false;
	assert_in_range(growth.bytes_per_second, MIB(18) / 10, MIB(27) / 10);
	return true;
}

TEST(a_short_ending_of_any_shape_does_not_hide_a_leak_and_a_long_one_does)
{
	for (uint64_t mib = 0; mib <= 720; mib += 90) {
		assert_true(finds_rise_before(30, mib, MM_AT_CLEAN_END));
		assert_false(finds_rise_before(90, mib, MM_AT_CLEAN_END));
	}
	assert_true(finds_rise_before(30, 720, MM_AT_WARNING_OR_KILL));
}

TEST(memory_that_has_been_freed_is_not_blamed_for_a_kill)
{
	struct mm_timeline timeline = { 0 };
	struct mm_growth growth;

	assert_false(finds_rise_before(20, 10, MM_AT_WARNING_OR_KILL));
	for (uint64_t second = 0; second <= 200; second++)
		mm_timeline_add(&timeline,
				private_level(second * 1000, MIB(second <= 180 ? 2 * second : 10)));
	mm_timeline_add(&timeline, private_level(201000, MIB(900)));
	assert_false(mm_growth_find(&timeline, MM_AT_WARNING_OR_KILL, &growth));
}

TEST(a_leak_whose_pace_varies_is_found_whenever_it_ends)
{
	uint64_t seed = 4;

	for (int round = 0; round < 200; round++) {
		struct mm_timeline timeline = { 0 };
		struct mm_growth growth;
		uint64_t seconds = 150 + random_below(&seed, 100);
		uint64_t rate = 0;
		uint64_t bytes = 0;

		for (uint64_t second = 0; second <= seconds; second++) {
			if (second % 15 == 0)
				rate = MIB(1) + random_below(&seed, MIB(2));
			mm_timeline_add(&timeline, private_level(second * 1000, bytes += rate));
		}
		assert_true(mm_growth_find(&timeline, MM_AT_CLEAN_END, &growth));
		assert_true(mm_growth_find(&timeline, MM_AT_WARNING_OR_KILL, &growth));
	}
}

TEST(a_rise_that_dies_away_is_not_blamed_for_a_kill)
{
	struct mm_timeline timeline;
	struct mm_growth growth;

	for (uint64_t half_s = 5; half_s <= 25; half_s++) {
		timeline = (struct mm_timeline){ 0 };
		for (uint64_t second = 0; second <= 300; second++)
			mm_timeline_add(&timeline,
					private_level(second * 1000,
						      MIB(2000) * second / (second + half_s)));
		assert_false(mm_growth_find(&timeline, MM_AT_WARNING_OR_KILL, &growth));
	}
}

/* What the job has allocated, given what it has touched. */
typedef uint64_t allocator(uint64_t mib);

static uint64_t one_buffer(uint64_t mib)
{
	return mib < 20 ? mib : 5000;
}
static uint64_t buffer_and_passing_commands(uint64_t mib)
{
	return 5000 + mib % 7 * 4;
}
static uint64_t as_needed(uint64_t mib)
{
	return mib + 300;
}
static uint64_t half_into_a_buffer(uint64_t mib)
{
	return 5000 + mib / 2;
}
static uint64_t doubling(uint64_t mib)
{
	uint64_t capacity = 1;

	while (capacity < mib)
		capacity *= 2;
	return capacity;
}
static uint64_t as_needed_while_a_helper_ends(uint64_t mib)
{
	return mib + (mib < 200 ? 8000 : 0);
}

/* The rise comes after a month of scans. */
static bool is_buffer(allocator *allocated_mib, uint64_t top_mib)
{
	struct mm_buffers buffers = { 0 };

	for (uint64_t time_ms = 0; time_ms < MONTH_MS; time_ms += MONTH_MS / 300)
		mm_buffers_add(&buffers, (struct mm_buffer_point){ time_ms, MIB(1), MIB(1) });
	for (uint64_t mib = 0; mib <= top_mib; mib++)
		mm_buffers_add(&buffers, (struct mm_buffer_point){ MONTH_MS + mib * 1000, MIB(mib),
								   MIB(allocated_mib(mib) - mib) });
	return mm_buffers_explain_rise(&buffers, MONTH_MS, MONTH_MS + top_mib * 1000);
}

TEST(only_a_rise_into_memory_that_was_allocated_before_is_a_buffer)
{
	for (uint64_t top_mib = 300; top_mib <= 700; top_mib += 25) {
		assert_true(is_buffer(one_buffer, top_mib));
		assert_true(is_buffer(buffer_and_passing_commands, top_mib));
		assert_false(is_buffer(as_needed, top_mib));
		assert_false(is_buffer(half_into_a_buffer, top_mib));
		assert_false(is_buffer(doubling, top_mib));
		assert_false(is_buffer(as_needed_while_a_helper_ends, top_mib));
	}
}

TEST(a_rise_that_no_scans_saw_is_not_taken_for_a_buffer)
{
	struct mm_buffers buffers = { 0 };

	assert_false(mm_buffers_explain_rise(&buffers, 0, 60000));
	mm_buffers_add(&buffers, (struct mm_buffer_point){ 30000, MIB(100), MIB(100) });
	assert_false(mm_buffers_explain_rise(&buffers, 0, 60000));
}

TEST(a_climb_of_minutes_shows_after_weeks_of_rest)
{
	static struct mm_climb climb;
	struct mm_growth growth;

	for (uint64_t time_ms = 0; time_ms < MONTH_MS; time_ms += 60000)
		mm_climb_add(&climb, private_level(time_ms, MIB(500)));
	for (uint64_t second = 0; second < 300; second++)
		mm_climb_add(&climb,
			     private_level(MONTH_MS + second * 1000, MIB(500 + 2 * second)));
	assert_true(mm_growth_find(&climb.timeline, MM_AT_WARNING_OR_KILL, &growth));
	assert_in_range(growth.bytes_per_second, MIB(19) / 10, MIB(21) / 10);
}

/* Wherever the stall starts, and whether or not a sample before the last falls in it. */
TEST(the_stall_before_a_kill_does_not_lower_the_rate)
{
	for (uint64_t limit = 201; limit <= 220; limit++)
		for (uint64_t kill_ms = 11000; kill_ms <= 13000; kill_ms += 250) {
			struct mm_timeline timeline = { 0 };
			struct mm_growth growth;

			for (uint64_t second = 0; second * 1000 < kill_ms; second++)
				mm_timeline_add(&timeline,
						private_level(second * 1000,
							      MIB(mm_min(20 * second, limit))));
			mm_timeline_add(&timeline, private_level(kill_ms, MIB(limit)));
			assert_true(mm_growth_find(&timeline, MM_AT_WARNING_OR_KILL, &growth));
			assert_in_range(growth.bytes_per_second, MIB(199) / 10, MIB(201) / 10);
		}
}

/* A program that starts, and at once allocates more than its limit. */
TEST(filling_an_array_for_a_few_seconds_is_not_growth)
{
	for (uint64_t fill_ms = 250; fill_ms < 5000; fill_ms += 250) {
		struct mm_timeline timeline = { 0 };
		struct mm_growth growth;

		for (uint64_t time_ms = 0; time_ms <= fill_ms; time_ms += 10)
			mm_timeline_add(&timeline,
					private_level(time_ms, MIB(4000) * time_ms / fill_ms));
		assert_false(mm_growth_find(&timeline, MM_AT_WARNING_OR_KILL, &growth));
	}
}

TEST(a_leak_in_steps_keeps_its_last_step_in_the_rate)
{
	struct mm_timeline timeline = { 0 };
	struct mm_growth growth;

	for (uint64_t second = 0; second <= 16; second++)
		mm_timeline_add(&timeline, private_level(second * 1000, MIB(second / 4 * 80)));
	assert_true(mm_growth_find(&timeline, MM_AT_WARNING_OR_KILL, &growth));
	assert_in_range(growth.bytes_per_second, MIB(19), MIB(21));
}

TEST(downsampling_keeps_a_spike_and_its_time)
{
	uint64_t seed = 3;

	for (int round = 0; round < 50; round++) {
		uint64_t tick_ms = 10 << random_below(&seed, 16);
		uint64_t spike_at = random_below(&seed, SAMPLES);
		struct mm_timeline timeline = { 0 };

		for (uint64_t i = 0; i < SAMPLES; i++)
			mm_timeline_add(
				&timeline,
				private_level(i * tick_ms, i == spike_at ?
								   MIB(900) :
								   random_below(&seed, MIB(800))));
		assert_in_range(timeline.count, MM_TIMELINE_POINTS / 2, MM_TIMELINE_POINTS);
		assert_int_equal(mm_level_bytes(mm_timeline_top(&timeline)), MIB(900));
		assert_int_equal(mm_timeline_top(&timeline).time_ms, spike_at * tick_ms);
	}
}
