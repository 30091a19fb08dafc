#include "unit.h"

#include "replay.h"

#include "limits/spec.h"
#include "sizing/setbacks.h"

#define TYPED MIB(8000)
#define CAPACITY 600

/* The newest run is at `CAPACITY - count`. */
struct history {
	struct mm_run runs[CAPACITY];
	size_t count;
};

static struct mm_run *newest(struct history *history)
{
	return history->runs + CAPACITY - history->count;
}

static void add(struct history *history, size_t times, struct mm_run run)
{
	for (; times > 0; times--) {
		assert_true(++history->count <= CAPACITY);
		*newest(history) = run;
	}
}

static struct mm_run complete(uint64_t peak_mib)
{
	return complete_run(MIB(peak_mib), TYPED, TYPED);
}

static struct mm_run unfinished(enum mm_run_kind kind, uint64_t peak_mib)
{
	struct mm_run run = complete_run(MIB(peak_mib), MIB(peak_mib), TYPED);

	run.kind = kind;
	run.seconds = 1;
	return run;
}

static struct history history_of(size_t times, struct mm_run run)
{
	struct history history = { .count = 0 };

	add(&history, times, run);
	return history;
}

static struct mm_auto_size size_for(struct history *history, uint64_t typed_bytes)
{
	return mm_auto_size_from(newest(history), history->count, typed_bytes);
}

static uint64_t warn_bytes(struct mm_auto_size size, uint64_t typed_bytes)
{
	uint64_t bytes = mm_known_or(size.bytes, typed_bytes);

	return size.warn_share > 0 ? mm_scale_down(bytes, size.warn_share, MM_FULL_SHARE) :
				     MM_UNKNOWN;
}

static uint64_t request_for(struct history *history, uint64_t typed_bytes)
{
	return mm_known_or(size_for(history, typed_bytes).bytes, typed_bytes);
}

static uint64_t bytes_after(size_t times, struct mm_run run)
{
	struct history history = history_of(times, run);

	return size_for(&history, TYPED).bytes;
}

TEST(the_margin_is_wide_at_first_and_narrows)
{
	assert_int_equal(bytes_after(0, complete(1000)), MM_UNKNOWN);
	assert_in_range(bytes_after(1, complete(1000)), MIB(1250), MIB(1350));
	assert_in_range(bytes_after(2, complete(1000)), MIB(1150), MIB(1250));
	assert_in_range(bytes_after(50, complete(1000)), MIB(1035), MIB(1050));
}

TEST(a_small_job_gets_the_minimum_headroom_and_the_floor)
{
	assert_int_equal(bytes_after(50, complete(100)), MIB(100) + MM_MIN_HEADROOM_BYTES);
	assert_int_equal(bytes_after(50, complete(0)), MM_FLOOR_BYTES);
}

TEST(only_the_last_fifty_runs_count)
{
	struct history history = history_of(100, complete(5000));

	add(&history, 50, complete(1000));
	assert_int_equal(request_for(&history, TYPED), bytes_after(50, complete(1000)));
	assert_int_equal(size_for(&history, TYPED).run_count, 50);
}

TEST(a_job_is_lowered_only_by_runs_that_typed_no_less)
{
	struct mm_run run = complete(1000);

	run.typed_bytes = run.request_bytes = TYPED - MM_MIB;
	assert_int_equal(bytes_after(10, run), MM_UNKNOWN);
	run.typed_bytes = run.request_bytes = MM_UNKNOWN;
	assert_int_equal(bytes_after(10, run), MM_UNKNOWN);
	run.typed_bytes = run.request_bytes = 2 * TYPED;
	assert_int_equal(bytes_after(10, run), bytes_after(10, complete(1000)));
	for (enum mm_run_kind kind = MM_RUN_KILLED; kind < MM_RUN_KINDS; kind++)
		assert_int_equal(bytes_after(10, unfinished(kind, 1000)), MM_UNKNOWN);
}

TEST(a_job_with_no_request_is_sized_and_one_that_asks_for_the_node_is_not)
{
	struct history history = history_of(10, complete_run(MIB(1000), MM_UNKNOWN, MM_UNKNOWN));

	assert_int_equal(size_for(&history, MM_UNKNOWN).bytes, bytes_after(10, complete(1000)));
	assert_int_equal(size_for(&history, 0).bytes, MM_UNKNOWN);
}

TEST(a_job_is_raised_for_need_and_never_for_margin)
{
	assert_int_equal(bytes_after(1, complete(7990)), MM_UNKNOWN);
	assert_in_range(bytes_after(9, complete_run(MIB(9000), MIB(16000), MIB(2000))), MIB(9800),
			MIB(10000));
	assert_in_range(bytes_after(9, unfinished(MM_RUN_KILLED, 8000)), MIB(12000), MIB(14000));
	assert_int_equal(bytes_after(9, unfinished(MM_RUN_KILLED, 7000)), MM_UNKNOWN);
}

TEST(a_job_that_uses_most_of_its_request_keeps_it_and_is_warned_only_above_its_peak)
{
	struct history history = history_of(50, complete(7500));

	assert_int_equal(size_for(&history, TYPED).bytes, MM_UNKNOWN);
	assert_in_range(warn_bytes(size_for(&history, TYPED), TYPED), MIB(7600), MIB(7900));
}

TEST(one_outlier_lifts_little_and_common_ones_lift_the_figure)
{
	const struct mm_run outliers[] = {
		unfinished(MM_RUN_KILLED, 1040),
		unfinished(MM_RUN_INCONCLUSIVE, 1400),
		complete(1400),
		complete(20000),
	};

	for (size_t i = 0; i < MM_COUNT(outliers); i++) {
		struct history history = history_of(45, complete(1000));

		add(&history, 1, outliers[i]);
		assert_in_range(request_for(&history, TYPED), MIB(1035), MIB(1101));
		add(&history, 14, outliers[i]);
		assert_true(request_for(&history, TYPED) >
			    mm_max(outliers[i].peak_bytes, MIB(1400)));
	}
}

TEST(a_long_run_weighs_more_than_a_short_one)
{
	struct history history = history_of(45, complete(1000));

	add(&history, 1, complete(1500));
	assert_true(request_for(&history, TYPED) < MIB(1500));
	newest(&history)->seconds *= 100;
	assert_true(request_for(&history, TYPED) > MIB(1500));
}

TEST(a_floor_holds_for_twenty_complete_runs)
{
	struct mm_run runs[] = { complete(1000), unfinished(MM_RUN_STARVED, 500) };

	for (size_t i = 0; i < MM_COUNT(runs); i++) {
		struct history history;

		runs[i].floor_bytes = MIB(3000);
		history = history_of(1, runs[i]);
		add(&history, 19, complete(1000));
		assert_int_equal(request_for(&history, TYPED), MIB(3000));
		add(&history, 1, complete(1000));
		assert_true(request_for(&history, TYPED) < MIB(1100));
	}
}

TEST(starvation_at_the_typed_request_raises_it)
{
	struct mm_run starved = unfinished(MM_RUN_STARVED, 500);

	starved.floor_bytes = 2 * TYPED;
	assert_int_equal(bytes_after(1, starved), 2 * TYPED);
}

TEST(files_are_allowed_for_up_to_the_typed_request)
{
	struct mm_run cold = complete_run(MIB(100), MIB(200), TYPED);

	cold.file_bytes = MIB(900);
	assert_int_equal(bytes_after(3, cold), MIB(1100));
	cold.file_bytes = 10 * TYPED;
	assert_int_equal(bytes_after(3, cold), MM_UNKNOWN);
}

TEST(other_runs_never_lower_the_figure_and_every_figure_is_well_formed)
{
	for (uint64_t round = 0; round < 500; round++) {
		uint64_t seed = round;
		uint64_t spread_mib = 1 + random_below(&seed, 9000);
		struct history own = { .count = 0 };
		struct history mixed = { .count = 0 };
		struct mm_auto_size size;

		for (uint64_t left = random_below(&seed, 120); left > 0; left--) {
			struct mm_run run = complete(500 + random_below(&seed, spread_mib));
			uint64_t choice = random_below(&seed, 3);

			if (choice == 0)
				add(&own, 1, run);
			else if (choice == 1)
				run.typed_bytes /= 2;
			else
				run.kind = MM_RUN_KILLED + random_below(&seed, MM_RUN_KINDS - 1);
			add(&mixed, 1, run);
		}
		assert_true(request_for(&mixed, TYPED) >= request_for(&own, TYPED));
		size = size_for(&mixed, TYPED);
		if (size.bytes == MM_UNKNOWN)
			continue;
		assert_int_equal(size.bytes % MM_MIB, 0);
		assert_in_range(size.warn_share, MM_FULL_SHARE / 10 * 9, MM_FULL_SHARE - 1);
	}
}

TEST(absurd_sizes_do_not_wrap_around)
{
	assert_true(bytes_after(9, complete_run(MM_UNKNOWN - 1, TYPED, TYPED)) > MM_TIB);
	assert_int_equal(bytes_after(9, complete_run(MM_UNKNOWN, TYPED, TYPED)), MM_UNKNOWN);
	assert_true(mm_retry_after_kill_bytes(UINT64_C(1) << 63, TYPED, 1) > MM_TIB);
}

/*
 * 500 runs of a program that takes a share of its request; each sees at most `kept` earlier ones.
 */
static void run_self_sizing(double share, double noise, size_t at_once, size_t kept,
			    uint64_t requests[500])
{
	unsigned short seed[3] = { 1, 2, 3 };
	struct history history = { .count = 0 };

	for (size_t i = 0; i < 500; i++) {
		size_t seen = mm_sub_sat(i + 1, at_once);
		struct mm_auto_size size = mm_auto_size_from(history.runs + CAPACITY - seen,
							     mm_min(seen, kept), TYPED);
		double peak;

		requests[i] = mm_known_or(size.bytes, TYPED);
		peak = (double)requests[i] * share * exp(noise * normal(seed));
		add(&history, 1, complete_run((uint64_t)peak + MIB(30), requests[i], TYPED));
	}
}

static const double shares[] = { 0.25, 0.5, 0.7, 0.85 };

TEST(a_program_that_sizes_itself_has_its_typed_request_from_the_third_run_on)
{
	uint64_t requests[500];

	for (size_t i = 0; i < MM_COUNT(shares); i++) {
		for (size_t at_once = 1; at_once <= 32; at_once += 31) {
			run_self_sizing(shares[i], 0, at_once, CAPACITY, requests);
			for (size_t run = 2 * at_once; run < MM_COUNT(requests); run++)
				assert_int_equal(requests[run], TYPED);
		}
	}
}

TEST(it_does_not_spiral_down_with_noise_or_a_short_history)
{
	uint64_t requests[500];

	for (size_t i = 0; i < MM_COUNT(shares); i++) {
		for (size_t at_once = 1; at_once <= 32; at_once += 31) {
			run_self_sizing(shares[i], 0.02, at_once, MM_MAX_RUNS, requests);
			for (size_t run = 0; run < MM_COUNT(requests); run++)
				assert_true((double)requests[run] > shares[i] * (double)TYPED);
		}
	}
}

TEST(it_is_not_raised_to_what_it_took_of_a_larger_request)
{
	struct history history = history_of(1, complete(4000));

	add(&history, 1, complete_run(MIB(2600), MIB(5200), TYPED));
	assert_int_equal(size_for(&history, MIB(3000)).bytes, MM_UNKNOWN);
}

TEST(a_need_that_rose_after_the_lowered_runs_is_not_self_sizing)
{
	struct history history = history_of(1, complete(4000));

	add(&history, 3, complete_run(MIB(4000), MIB(5200), TYPED));
	add(&history, 50, complete(6000));
	assert_in_range(request_for(&history, TYPED), MIB(6200), MIB(6300));
}

TEST(usual_runs_are_rarely_warned_or_taken_for_self_sizing)
{
	static const enum kind_of_history kinds[] = { STEADY, DRIFTING };
	unsigned short seed[3] = { 4, 5, 6 };
	size_t warned = 0;
	size_t mistaken = 0;
	size_t total = 0;

	for (size_t round = 0; round < 100; round++) {
		struct history history = { .count = 0 };
		uint64_t needs[REPLAY_RUNS];
		uint64_t typed_bytes;

		generate_history(kinds[round % 2], seed, needs);
		typed_bytes = typed_for(needs) / 3 * 2;
		for (size_t i = 0; i < REPLAY_RUNS; i++, total++) {
			struct mm_auto_size size = size_for(&history, typed_bytes);

			warned += needs[i] >= warn_bytes(size, typed_bytes);
			mistaken += mm_peak_follows_request(newest(&history), i, typed_bytes);
			add(&history, 1,
			    complete_run(needs[i], mm_known_or(size.bytes, typed_bytes),
					 typed_bytes));
		}
	}
	assert_in_range(warned, 0, total / 200);
	assert_in_range(mistaken, 0, total / 200);
}

TEST(growth_is_warned_of_before_the_limit)
{
	struct history history = history_of(50, complete(1000));

	assert_in_range(warn_bytes(size_for(&history, TYPED), TYPED), MIB(1020), MIB(1035));
}

TEST(drifting_histories_are_followed_with_few_kills_and_little_waste)
{
	struct cost cost = replay(DRIFTING, AUTO, 300);

	assert_true(cost.kill_percent <= 0.03);
	assert_true(cost.waste_percent <= 15.6);
}

TEST(a_kill_doubles_the_request_and_the_second_restores_the_typed_one)
{
	assert_int_equal(mm_retry_after_kill_bytes(MIB(1000), TYPED, 1), MIB(2000));
	assert_int_equal(mm_retry_after_kill_bytes(MIB(5000), TYPED, 1), TYPED);
	assert_int_equal(mm_retry_after_kill_bytes(MIB(2000), TYPED, 2), TYPED);
	assert_int_equal(mm_retry_after_kill_bytes(TYPED, TYPED, 3), 2 * TYPED);
	assert_int_equal(mm_retry_after_kill_bytes(MIB(1000), MM_UNKNOWN, 2), MIB(2000));
}
