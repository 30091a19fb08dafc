#include "unit.h"

#include "replay.h"

#define RUN(how, peak, request, floor, files) \
	{ \
		.array_job_id = MM_UNKNOWN, .array_task_id = MM_UNKNOWN, \
		.state = MM_JOB_COMPLETED, .kind = (how), .most_units = 1, \
		.typed_bytes = MIB(request), .request_bytes = MIB(request), \
		.peak_bytes = MIB(peak), .floor_bytes = MIB(floor), .file_bytes = MIB(files) \
	}
#define COMPLETE(peak) RUN(MM_RUN_COMPLETE, peak, 4000, 0, 0)
#define ADVICE(...) \
	advice_from((struct mm_run[]){ __VA_ARGS__ }, MM_COUNT(((struct mm_run[]){ __VA_ARGS__ })))

static const struct mm_run killed = RUN(MM_RUN_KILLED, 1000, 1000, 0, 0);
static const struct mm_run starved = RUN(MM_RUN_STARVED, 500, 1000, 3000, 0);
static const struct mm_run cancelled = RUN(MM_RUN_INCONCLUSIVE, 10, 4000, 0, 0);

TEST(the_pattern_is_named)
{
	assert_int_equal(ADVICE(COMPLETE(1000), COMPLETE(1000)).pattern, MM_TOO_FEW_RUNS);
	assert_int_equal(ADVICE(COMPLETE(1000), COMPLETE(990), COMPLETE(995)).pattern, MM_STEADY);
	assert_int_equal(ADVICE(COMPLETE(1000), COMPLETE(200), COMPLETE(3000)).pattern,
			 MM_SCATTERED);
	assert_in_range(ADVICE(COMPLETE(1464), COMPLETE(1331), COMPLETE(1210), COMPLETE(1100),
			       COMPLETE(1000))
				.basis_bytes,
			MIB(1600), MIB(1620));
}

TEST(a_step_up_raises_the_advice_at_once)
{
	struct mm_run runs[50];

	for (uint64_t mib = 1400; mib < 4000; mib += 1200) {
		for (size_t i = 0; i < MM_COUNT(runs); i++)
			runs[i] = (struct mm_run)COMPLETE(i < mib / 1300 ? mib : 1000);
		assert_in_range(advice_from(runs, MM_COUNT(runs)).bytes, MIB(mib) / 100 * 110,
				MIB(mib) / 100 * 120);
	}
}

TEST(the_advice_after_a_step_up_covers_the_latest_run)
{
	static const uint64_t cases[][3] = { { 10500, 9800, 4000 },
					     { 3000, 2000, 1000 },
					     { 8000, 2000, 1000 } };
	struct mm_run runs[50];

	for (size_t i = 0; i < MM_COUNT(cases); i++) {
		for (size_t age = 0; age < MM_COUNT(runs); age++)
			runs[age] = (struct mm_run)COMPLETE(cases[i][mm_min(age, 2)]);
		assert_true(advice_from(runs, MM_COUNT(runs)).bytes >=
			    MIB(cases[i][0]) / 100 * 110);
	}
}

TEST(a_steady_history_stays_under_the_warning)
{
	unsigned short seed[3] = { 7, 8, 9 };

	for (size_t round = 0; round < 100; round++) {
		size_t count = 3 + round % 18;
		uint64_t needs[REPLAY_RUNS];
		struct mm_run runs[MM_MAX_RUNS];
		uint64_t warn_bytes;
		size_t warned = 0;

		generate_history(STEADY, seed, needs);
		for (size_t i = 0; i < count; i++)
			runs[i] = complete_run(needs[i], MM_TIB, MM_TIB);
		warn_bytes = advice_from(runs, count).bytes / 10 * 9;
		for (size_t i = 0; i < count; i++)
			warned += needs[i] >= warn_bytes;
		assert_in_range(warned, 0, count / 10);
	}
}

TEST(a_killed_run_is_a_lower_bound_until_complete_ones_overtake_it)
{
	assert_int_equal(ADVICE(killed, COMPLETE(500), COMPLETE(500), COMPLETE(500)).bytes,
			 MIB(1500));
	assert_int_equal(ADVICE(COMPLETE(100), killed).bytes, MIB(1500));
	assert_int_equal(ADVICE(COMPLETE(1050), killed).bytes, MIB(1300));
}

TEST(a_starved_run_sets_the_advice_despite_later_low_peaks)
{
	assert_int_equal(
		ADVICE(COMPLETE(500), COMPLETE(500), COMPLETE(500), COMPLETE(500), starved).bytes,
		MIB(3000));
}

TEST(a_run_that_was_cut_short_lowers_nothing)
{
	assert_int_equal(ADVICE(cancelled).bytes, MIB(4000));
	assert_int_equal(ADVICE(cancelled, cancelled, COMPLETE(1000)).bytes,
			 ADVICE(COMPLETE(1000)).bytes);
}

TEST(no_unfinished_run_lowers_the_figure_of_any_history)
{
	for (uint64_t history = 0; history < 3000; history++) {
		uint64_t seed = history;
		struct mm_run complete[12];
		struct mm_run mixed[13];
		size_t count = 1 + random_below(&seed, MM_COUNT(complete));
		size_t index = random_below(&seed, count + 1);
		uint64_t spread = 1 + random_below(&seed, 600);

		for (size_t i = 0; i < count; i++)
			mixed[i + (i >= index)] = complete[i] =
				(struct mm_run)COMPLETE(1000 + random_below(&seed, spread));
		mixed[index] = cancelled;
		mixed[index].peak_bytes = MIB(random_below(&seed, 2000));
		assert_true(advice_from(mixed, count + 1).bytes >=
			    advice_from(complete, count).bytes);
	}
}

TEST(an_unfinished_run_that_went_higher_than_any_keeps_its_request)
{
	const struct mm_run timed_out = RUN(MM_RUN_INCONCLUSIVE, 1500, 4000, 0, 0);

	assert_int_equal(ADVICE(timed_out, COMPLETE(1000), COMPLETE(1000)).bytes, MIB(4000));
	assert_in_range(ADVICE(COMPLETE(1600), timed_out).bytes, MIB(1800), MIB(1900));
}

TEST(files_that_a_cold_run_showed_count_for_later_ones_too)
{
	const struct mm_run cold = RUN(MM_RUN_COMPLETE, 100, 4000, 0, 900);

	assert_int_equal(ADVICE(COMPLETE(100), COMPLETE(100), COMPLETE(100), cold).bytes,
			 MIB(1100));
}

TEST(the_files_of_a_killed_run_do_not_revive_its_guess)
{
	struct mm_run old = killed;

	old.file_bytes = MIB(20);
	assert_int_equal(ADVICE(COMPLETE(1050), old).bytes, MIB(1300));
}

TEST(no_simple_rule_does_better_on_synthetic_histories)
{
	for (enum kind_of_history kind = 0; kind < KINDS_OF_HISTORY; kind++) {
		struct cost ours = replay(kind, OURS, 100);

		for (enum rule rule = LAST_PEAK; rule < RULES; rule++) {
			struct cost plain = replay(kind, rule, 100);

			assert_true(ours.kill_percent <= plain.kill_percent + 0.3);
			assert_true(ours.waste_percent <= plain.waste_percent + 2 ||
				    ours.kill_percent < plain.kill_percent / 3);
		}
	}
}
