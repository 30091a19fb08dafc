/* The figure for one job: on one node, on several, and over its attempts. */
#include "records.h"

#include "record/attempts.h"
#include "sizing/past-jobs.h"

#include <stdlib.h>

static uint64_t advice(uint64_t peak, uint64_t request, bool ran_out, bool keep_request)
{
	return mm_advise(&(struct mm_evidence){ .peak_bytes = peak,
						.request_bytes = request,
						.ran_out = ran_out,
						.keep_request = keep_request })
		.bytes;
}

TEST(advice_is_the_peak_with_headroom_in_round_numbers)
{
	assert_int_equal(advice(MIB(1536), MIB(4096), false, false), MIB(1800));
	assert_int_equal(advice(MIB(100), MIB(4096), false, false), MIB(140));
	assert_int_equal(advice(MIB(2), MIB(4096), false, false), MIB(64));
	assert_int_equal(advice(100 * MM_GIB, MM_UNKNOWN, false, false), 115 * MM_GIB);
	assert_int_equal(advice(MIB(100), MM_UNKNOWN, false, true), MM_UNKNOWN);
}

TEST(advice_never_goes_down_after_a_kill_or_an_unfinished_run)
{
	uint64_t seed = 2;

	for (int round = 0; round < 100000; round++) {
		uint64_t request =
			MIB(1 + random_below(&seed, UINT64_C(1) << random_below(&seed, 24)));
		uint64_t peak = random_below(&seed, 2 * request);

		assert_true(advice(peak, request, false, false) > peak);
		assert_true(advice(peak, request, false, true) >= request);
		assert_true(advice(peak, request, true, round % 2) > mm_max(peak, request));
	}
}

TEST(files_are_covered_up_to_the_request_and_never_past_it)
{
	uint64_t seed = 3;

	for (int round = 0; round < 100000; round++) {
		const struct mm_evidence evidence = { .peak_bytes = MIB(random_below(&seed, 5000)),
						      .request_bytes =
							      MIB(random_below(&seed, 9000)),
						      .reused_file_bytes =
							      MIB(random_below(&seed, 9000)) };

		assert_in_range(mm_advise(&evidence).bytes,
				mm_min(evidence.peak_bytes + evidence.reused_file_bytes,
				       evidence.request_bytes),
				mm_max(advice(evidence.peak_bytes, 0, false, false),
				       evidence.request_bytes));
	}
}

static struct mm_node_record with_cpus(const char *name, uint64_t cpus, uint64_t peak_mib)
{
	struct mm_node_record record = node_record(name, 1000, MIB(peak_mib));

	record.request_per_cpu_bytes = MIB(100);
	record.request_bytes = cpus * MIB(100);
	return record;
}

static struct mm_job_advice advice_of(struct mm_node_record *nodes, size_t count)
{
	struct mm_job_record job = { .facts = nodes[0].job, .nodes = nodes, .node_count = count };

	mm_job_total(&job);
	return job.advice;
}

TEST(memory_per_cpu_is_what_the_neediest_cpu_needs_on_any_node)
{
	struct mm_node_record nodes[] = { as_lead(with_cpus("n1", 2, 100), 2, 0),
					  with_cpus("n2", 1, 87) };

	assert_int_equal(advice_of(nodes, 2).unit_bytes, MIB(120));
	assert_int_equal(advice_of(nodes, 2).bytes, MIB(140));
}

TEST(a_step_on_some_cpus_must_fit_in_their_memory)
{
	struct mm_step_record step = { .step = "0",
				       .request_bytes = MIB(100),
				       .peak_bytes = MIB(80) };
	struct mm_node_record node = as_lead(with_cpus("n1", 8, 85), 1, 0);

	node.steps = &step;
	node.step_count = 1;
	assert_int_equal(advice_of(&node, 1).unit_bytes, MIB(100));
	step.own_request = true;
	assert_int_equal(advice_of(&node, 1).unit_bytes, MIB(15));
}

TEST(a_kill_gives_one_figure_whichever_node_it_was_on_and_whenever_it_is_asked)
{
	struct mm_finding kill = mm_finding_blank(MM_OOM, "n1");

	for (uint64_t cpus = 1; cpus < 130; cpus++) {
		for (uint64_t peak_mib = 60 * cpus; peak_mib <= 101 * cpus; peak_mib += cpus) {
			struct mm_node_record node = with_cpus("n1", cpus, peak_mib);

			kill.limit_bytes = node.request_bytes;
			node.findings = &kill;
			node.finding_count = 1;
			node.ran_out = true;
			assert_int_equal(advice_of(&node, 1).unit_bytes, MIB(150));
		}
	}
}

TEST(a_floor_raises_the_advice_up_to_the_request)
{
	struct mm_node_record node = as_lead(node_record("n1", 1000, MIB(100)), 1, 0);

	mm_node_record_raise_floor(&node, MIB(400), MM_FLOOR_STEPS);
	assert_int_equal(advice_of(&node, 1).bytes, MIB(400));
	mm_node_record_raise_floor(&node, MM_UNLIMITED, MM_FLOOR_VIRTUAL_SIZE);
	assert_int_equal(advice_of(&node, 1).bytes, 4 * MM_GIB);
}

static uint64_t after_restart(bool first_finished)
{
	struct mm_node_record first = as_lead(node_record("n1", 1000, MIB(204)), 1, 0);
	struct mm_node_record second = as_lead(node_record("n1", 2000, MIB(51)), 1, 1);
	struct mm_attempts all = { 0 };
	uint64_t bytes;

	first.failed = !first_finished;
	assert_int_equal(mm_attempts_add(&all, &first) | mm_attempts_add(&all, &second), 0);
	assert_int_equal(mm_attempts_merge(&all), 0);
	bytes = all.attempts[1].advice.unit_bytes;
	mm_attempts_release(&all);
	return bytes;
}

TEST(an_attempt_covers_the_earlier_ones_however_they_ended)
{
	assert_int_equal(after_restart(false), MIB(240));
	assert_int_equal(after_restart(true), MIB(240));
}

static uint64_t after_retry(uint64_t peak_bytes)
{
	struct mm_node_record first = as_lead(node_record("n1", 1000, MIB(1000)), 1, 0);
	struct mm_node_record second = as_lead(node_record("n1", 2000, peak_bytes), 1, 1);
	struct mm_attempts all = { 0 };
	uint64_t bytes;

	first.request_bytes = MIB(1000);
	first.ran_out = first.failed = true;
	first.submission = calloc(1, sizeof(*first.submission));
	first.submission->retry.next_bytes = MIB(2000);
	assert_int_equal(mm_attempts_add(&all, &first) | mm_attempts_add(&all, &second), 0);
	assert_int_equal(mm_attempts_merge(&all), 0);
	bytes = all.attempts[1].advice.unit_bytes;
	mm_attempts_release(&all);
	return bytes;
}

TEST(a_retry_that_gets_further_and_completes_replaces_the_guess)
{
	assert_int_equal(after_retry(MIB(1100)), MIB(1300));
	assert_true(after_retry(MIB(500)) >= MIB(1500));
}

TEST(a_borrower_gets_the_advice_that_it_would_have_had_unlowered)
{
	uint64_t seed = 4;

	for (int round = 0; round < 20000; round++) {
		uint64_t cpus = 1 + random_below(&seed, 8);
		uint64_t reserved_bytes = MIB(1 + random_below(&seed, 99));
		struct mm_node_record typed =
			as_lead(with_cpus("n1", cpus, random_below(&seed, 100 * cpus)), 1, 0);
		struct mm_step_record step = { .step = "0",
					       .request_bytes = MIB(100),
					       .peak_bytes = MIB(random_below(&seed, 100)) };
		struct mm_node_record lowered;
		struct mm_job_advice expected;

		if (random_below(&seed, 2))
			typed.request_per_cpu_bytes = MM_UNKNOWN;
		typed.failed = random_below(&seed, 4) == 0;
		typed.ran_out = random_below(&seed, 4) == 0;
		typed.files_bytes = random_below(&seed, 4) ? 0 : MIB(random_below(&seed, 900));
		typed.reused_file_bytes = MIB(random_below(&seed, 2) * random_below(&seed, 900));
		MM_COPY(typed.sizer.source, random_below(&seed, 4) ? "" : "java");
		typed.steps = &step;
		typed.step_count = 1;
		lowered = as_borrower(typed, cpus * reserved_bytes);
		if (random_below(&seed, 4) == 0) {
			mm_node_record_raise_floor(&typed, MIB(250), MM_FLOOR_KEYS);
			mm_node_record_raise_floor(&lowered, MIB(250), MM_FLOOR_KEYS);
		}
		expected = advice_of(&typed, 1);
		step.request_bytes = reserved_bytes;
		assert_int_equal(advice_of(&lowered, 1).unit_bytes, expected.unit_bytes);
		assert_int_equal(advice_of(&lowered, 1).bytes, expected.bytes);
		assert_int_equal(advice_of(&lowered, 1).basis, expected.basis);
		assert_int_equal(advice_of(&lowered, 1).pinned_unit_bytes,
				 expected.pinned_unit_bytes);
	}
}

TEST(a_remembered_borrower_that_sizes_itself_keeps_its_typed_request)
{
	struct mm_run run = { .most_units = 2,
			      .form = MM_PER_CPU,
			      .typed_bytes = MIB(1000),
			      .request_bytes = MIB(200),
			      .peak_bytes = MIB(150),
			      .sizes_itself = 1 };
	struct mm_runs runs = { 0 };

	assert_int_equal(mm_runs_add_run(&runs, &run)->advice.unit_bytes, MIB(1000));
	run.sizes_itself = 0;
	assert_int_equal(mm_runs_add_run(&runs, &run)->advice.unit_bytes, MIB(175));
	mm_runs_release(&runs);
}
