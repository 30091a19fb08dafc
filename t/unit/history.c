#include "unit.h"

#include "replay.h"

#define COMPLETE(peak) \
	{ \
		.kind = MM_RUN_COMPLETE, .peak_bytes = MIB(peak) \
	}
#define FORECAST(...) \
	mm_forecast_from((struct mm_run[]){ __VA_ARGS__ }, \
			 MM_COUNT(((struct mm_run[]){ __VA_ARGS__ })))

static const struct mm_run killed = { MM_RUN_KILLED, MIB(1000), MIB(1500), 0, MIB(1000) };
static const struct mm_run starved = { MM_RUN_STARVED, MIB(500), MIB(3000), 0, MIB(1000) };
static const struct mm_run cancelled = { MM_RUN_INCONCLUSIVE, MIB(10), MIB(4000), 0, MIB(4000) };

TEST(the_pattern_is_named)
{
	assert_int_equal(FORECAST(COMPLETE(1000), COMPLETE(1000)).pattern, MM_TOO_FEW_RUNS);
	assert_int_equal(FORECAST(COMPLETE(1000), COMPLETE(990), COMPLETE(995)).pattern, MM_STEADY);
	assert_int_equal(FORECAST(COMPLETE(1000), COMPLETE(200), COMPLETE(3000)).pattern,
			 MM_SCATTERED);
	assert_in_range(FORECAST(COMPLETE(1464), COMPLETE(1331), COMPLETE(1210), COMPLETE(1100),
				 COMPLETE(1000))
				.basis_bytes,
			MIB(1600), MIB(1620));
}

TEST(a_step_up_raises_the_advice_at_once)
{
	struct mm_run runs[20];

	for (size_t i = 0; i < MM_COUNT(runs); i++)
		runs[i] = (struct mm_run)COMPLETE(i < 2 ? 1300 : 1000);
	assert_in_range(mm_forecast_from(runs, MM_COUNT(runs)).advice_bytes, MIB(1450), MIB(1600));
}

TEST(a_killed_run_is_a_lower_bound_until_complete_ones_overtake_it)
{
	assert_int_equal(FORECAST(killed, COMPLETE(500), COMPLETE(500), COMPLETE(500)).advice_bytes,
			 MIB(1500));
	assert_int_equal(FORECAST(COMPLETE(100), killed).advice_bytes, MIB(1500));
	assert_int_equal(FORECAST(COMPLETE(1050), killed).advice_bytes, MIB(1300));
}

TEST(a_starved_run_sets_the_advice_despite_later_low_peaks)
{
	assert_int_equal(
		FORECAST(COMPLETE(500), COMPLETE(500), COMPLETE(500), COMPLETE(500), starved)
			.advice_bytes,
		MIB(3000));
}

TEST(a_run_that_was_cut_short_lowers_nothing)
{
	assert_int_equal(FORECAST(cancelled).advice_bytes, MIB(4000));
	assert_int_equal(FORECAST(cancelled, cancelled, COMPLETE(1000)).advice_bytes,
			 FORECAST(COMPLETE(1000)).advice_bytes);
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
		assert_true(mm_forecast_from(mixed, count + 1).advice_bytes >=
			    mm_forecast_from(complete, count).advice_bytes);
	}
}

TEST(an_unfinished_run_that_went_higher_than_any_keeps_its_request)
{
	const struct mm_run timed_out = { MM_RUN_INCONCLUSIVE, MIB(1500), MIB(4000), 0, MIB(4000) };

	assert_int_equal(FORECAST(timed_out, COMPLETE(1000), COMPLETE(1000)).advice_bytes,
			 MIB(4000));
	assert_in_range(FORECAST(COMPLETE(1600), timed_out).advice_bytes, MIB(1800), MIB(1900));
}

TEST(files_that_a_cold_run_showed_count_for_later_ones_too)
{
	const struct mm_run cold = { MM_RUN_COMPLETE, MIB(100), 0, MIB(900), MIB(4000) };

	assert_int_equal(FORECAST(COMPLETE(100), COMPLETE(100), COMPLETE(100), cold).advice_bytes,
			 MIB(1100));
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

RUN_TESTS(cmocka_unit_test(the_pattern_is_named),
	  cmocka_unit_test(a_step_up_raises_the_advice_at_once),
	  cmocka_unit_test(a_killed_run_is_a_lower_bound_until_complete_ones_overtake_it),
	  cmocka_unit_test(a_starved_run_sets_the_advice_despite_later_low_peaks),
	  cmocka_unit_test(a_run_that_was_cut_short_lowers_nothing),
	  cmocka_unit_test(no_unfinished_run_lowers_the_figure_of_any_history),
	  cmocka_unit_test(an_unfinished_run_that_went_higher_than_any_keeps_its_request),
	  cmocka_unit_test(files_that_a_cold_run_showed_count_for_later_ones_too),
	  cmocka_unit_test(no_simple_rule_does_better_on_synthetic_histories))
