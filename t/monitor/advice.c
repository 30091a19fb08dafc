/* Which advice a killed job gets, and where in its output. */
#include "harness/output.h"

#include <signal.h>

MONITOR_TEST(a_kill_at_a_steps_own_limit_advises_that_step)
{
	struct step *step;

	start_job(.request_bytes = MIB(400), .spec = "shared", .nodes = 2);
	start_step(.request_bytes = MIB(100));
	step = start_step(.node = 1, .request_bytes = MIB(100));
	leak_until_killed(step->tasks[0], MIB(98));
	assert_short_output(6, "next time: --mem=400M, and use srun --mem=150M for step 0 (");
}

MONITOR_TEST(a_kill_at_task_max_advises_task_max)
{
	start_job(.request_bytes = MIB(400), .spec = "shared,task-max=100M");
	leak_until_killed(start_step(.tasks = 2)->tasks[1], MIB(98));
	assert_short_output(6, "next time: --mem=400M, and set task-max=150M (");
}

MONITOR_TEST(a_kill_at_max_after_passing_high_advises_max)
{
	struct step *batch =
		start_job(.request_bytes = MIB(400), .spec = "shared,high=100M,max=200M");

	leak_until_killed(batch->tasks[0], MIB(195));
	assert_short_output(6, "next time: --mem=400M, and set max=300M (");
	assert_contains(finding_of(stored_job(), MM_NEAR_LIMIT, 0)->text,
			"its soft limit (high) of 100 MiB; it may go on up to 200 MiB");
}

MONITOR_TEST(a_kill_at_high_advises_high)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared,high=100M",
				       .site = "at-high = kill");

	leak_until_killed(batch->tasks[0], MIB(98));
	assert_short_output(6, "next time: --mem=400M, and set high=150M (");
}

MONITOR_TEST(a_node_that_ran_out_is_no_reason_to_ask_for_more)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared");

	set_need(batch->tasks[0], MIB(100));
	kill_at_once(batch->tasks[0], (struct kill_options){ .by_node = true });
	assert_short_output(6, "next time: --mem=400M (more --mem will not help: run it again");
}

MONITOR_TEST(a_step_whose_job_has_no_option_is_advised_for_srun)
{
	struct step *step;

	allocate_job(.request_bytes = MIB(400));
	step = start_step(.spec = "shared", .request_bytes = MIB(100), .role = MM_ROLE_STEP_ONLY);
	leak_until_killed(step->tasks[0], MIB(98));
	end_step(step, SIGKILL);
	assert_short_output(6, "next time: srun --mem=150M (a guess");
}

MONITOR_TEST(a_step_that_needs_more_than_its_job_has_is_told_so)
{
	struct step *step;

	allocate_job(.request_bytes = MIB(200));
	step = start_step(.spec = "shared", .role = MM_ROLE_STEP_ONLY);
	kill_at_once(step->tasks[0], (struct kill_options){ 0 });
	end_step(step, SIGKILL);
	assert_short_output(6, "next time: srun --mem=300M, in a job with at least that much");
}

MONITOR_TEST(with_no_summary_the_advice_follows_the_kill)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared,max=100M",
				       .report = MM_REPORT_NONE);

	leak_until_killed(batch->tasks[0], MIB(98));
	assert_short_output(3, "limit of 100 MiB\n  try --mem=400M, and set max=150M\n");
}

MONITOR_TEST(a_fixed_max_that_equals_the_request_is_named)
{
	struct step *batch = start_job(.request_bytes = MIB(100), .spec = "shared,max=100M");

	leak_until_killed(batch->tasks[0], MIB(98));
	finish_job();
	assert_contains(batch->printed, "next time: --mem=150M, and remove max (");
}

MONITOR_TEST(so_is_such_a_high_where_it_kills)
{
	struct step *batch = start_job(.request_bytes = MIB(100), .spec = "shared,high=100M",
				       .site = "at-high = kill");

	leak_until_killed(batch->tasks[0], MIB(98));
	finish_job();
	assert_contains(batch->printed, "next time: --mem=150M, and remove high (");
}

MONITOR_TEST(a_node_that_cannot_reach_the_store_prints_its_kill_and_then_the_advice)
{
	struct step *step;

	start_job(.request_bytes = MIB(200), .spec = "shared,warn=off", .nodes = 2);
	step = start_step(.node = 1);
	shared->store_hangs = true;
	kill_at_once(step->tasks[0], (struct kill_options){ 0 });
	shared->store_hangs = false;
	assert_string_equal(step->printed,
			    "out of memory: 'solver' in rank 1 of step 0 was killed on n2, at the "
			    "job's limit of 200 MiB\n"
			    "  try --mem=300M\n");
}

MONITOR_TEST(steps_that_are_killed_together_each_get_their_advice)
{
	struct step *small;
	struct step *large;

	start_job(.request_bytes = MIB(1000), .spec = "shared,warn=off");
	small = start_step(.name = "0", .request_bytes = MIB(100));
	large = start_step(.name = "1", .spec = "shared,max=300M");
	kill_at_once(small->tasks[0], (struct kill_options){ 0 });
	kill_at_once(large->tasks[0], (struct kill_options){ 0 });
	collect_output();
	assert_contains(output, ", and use srun --mem=150M for step 0, and set max=450M for step 1 "
				"(a guess: it ran out of memory)");
}

MONITOR_TEST(the_advice_says_when_more_steps_were_killed_than_it_names)
{
	static const char *const names[] = { "0", "1", "2", "3" };

	start_job(.request_bytes = MIB(1000), .spec = "shared,warn=off");
	for (size_t i = 0; i < MM_COUNT(names); i++) {
		struct step *step = start_step(.name = names[i], .request_bytes = MIB(100));

		kill_at_once(step->tasks[0], (struct kill_options){ 0 });
		end_step(step, SIGKILL);
	}
	collect_output();
	assert_contains(output, "for step 2, and give more to the other killed steps too");
}

MONITOR_TEST(the_advice_says_when_a_killed_step_was_only_counted)
{
	struct step *step;

	start_job(.request_bytes = MIB(1000), .spec = "shared,warn=off");
	step = start_step(.name = "0", .request_bytes = MIB(100));
	for (int i = 0; i < 6; i++)
		kill_at_once(step->tasks[0], (struct kill_options){ 0 });
	step = start_step(.name = "1", .request_bytes = MIB(200));
	kill_at_once(step->tasks[0], (struct kill_options){ 0 });
	collect_output();
	assert_contains(output, "for step 0, and give more to the other killed steps too");
}

MONITOR_TEST(a_kill_outside_the_only_step_with_the_option_gets_its_own_advice)
{
	struct step *batch;
	struct step *step;

	allocate_job(.request_bytes = MIB(400));
	batch = start_step(.name = "batch", .unwatched = true);
	step = start_step(.spec = "shared", .role = MM_ROLE_STEP_ONLY);
	kill_at_once(batch->tasks[0], (struct kill_options){ 0 });
	assert_contains(step->printed, "  try --mem=600M\n");
}

MONITOR_TEST(the_advice_for_a_step_on_two_nodes_says_that_it_knows_only_one)
{
	struct step *first;

	allocate_job(.request_bytes = MIB(400), .nodes = 2);
	first = start_step(.spec = "shared", .request_bytes = MIB(100), .role = MM_ROLE_STEP_ONLY);
	end_step(first, 0);
	assert_contains(first->printed,
			"at least srun --mem=100M; more, if another node ran out of memory\n");
}

MONITOR_TEST(a_far_kill_with_no_summary_keeps_its_advice)
{
	struct step *step;

	start_job(.request_bytes = MIB(200), .spec = "shared,warn=off", .nodes = 2,
		  .report = MM_REPORT_NONE);
	step = start_step(.node = 1);
	advance(SECONDS(3));
	kill_at_once(step->tasks[0], (struct kill_options){ 0 });
	assert_short_output(2, "  try --mem=300M\n");
}
