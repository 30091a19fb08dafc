#include "unit.h"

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
