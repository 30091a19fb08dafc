/* How many lines a whole job prints, and which. */
#include "harness/output.h"

#include <signal.h>

MONITOR_TEST(a_healthy_job_prints_three_lines_however_many_steps_it_runs)
{
	static const char *const names[] = { "0", "1", "2", "3", "4" };

	start_job(.request_bytes = MIB(200), .spec = "shared");
	for (size_t i = 0; i < MM_COUNT(names); i++) {
		struct step *step = start_step(.name = names[i]);

		set_need(step->tasks[0], MIB(50));
		advance(SECONDS(1));
		end_step(step, 0);
	}
	collect_output();
	assert_string_equal(
		output,
		"job 7 peak 50 MiB of 200 MiB requested (25%) on n1\n"
		"  peak at 0.0 s: solver (2 processes) 50 MiB; details: mem-model report 7\n"
		"  next time: --mem=90M\n");
}

MONITOR_TEST(growth_and_imbalance_do_not_lengthen_a_healthy_jobs_output)
{
	struct step *step;

	start_job(.request_bytes = MIB(1000), .spec = "shared");
	step = start_step(.tasks = 4);
	grow(step->tasks[1], MIB(400), MIB(20));
	assert_short_output(3, "next time: --mem=");
	assert_contains(output, "growth: rank 1 of step 0 on n1 grew steadily by 20 MiB/s");
	assert_string_equal(finding_kinds(stored_job()), "growth imbalance");
}

MONITOR_TEST(a_leak_gets_a_warning_the_kill_and_one_piece_of_advice)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared");

	leak_until_killed(batch->tasks[0], MIB(195));
	assert_short_output(
		6, "  next time: --mem=300M (a guess: it was still growing when it ran out");
	assert_contains(output, "warning: the job on n1 is using 18");
	assert_contains(output, " of its limit of 200 MiB; full in about ");
	assert_contains(output, "\nout of memory: 'solver' in 'analysis.sh' was killed on n1, at "
				"the job's limit of 200 MiB\n");
	assert_contains(output, "  growth: 'analysis.sh' on n1 grew steadily");
}

MONITOR_TEST(a_kill_is_printed_while_the_job_still_runs)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared,warn=off");

	kill_at_once(batch->tasks[0], (struct kill_options){ .name = "slurm_script" });
	assert_string_equal(
		batch->printed,
		"out of memory: 'analysis.sh' was killed on n1, at the job's limit of 200 MiB\n");
	assert_string_equal(finding_of(finish_job(), MM_OOM, 0)->process, "slurm_script");
}

MONITOR_TEST(the_only_task_of_a_step_is_not_called_a_rank)
{
	struct step *step;

	start_job(.request_bytes = MIB(200), .spec = "per-task");
	step = start_step();
	leak_until_killed(step->tasks[0], MIB(195));
	end_step(step, SIGKILL);
	assert_short_output(6, "next time: --mem=300M (");
	assert_contains(output, "'solver' in step 0 was killed");
	assert_int_equal(count_of("rank"), 0);
}

MONITOR_TEST(a_signal_and_a_cancel_fit_in_six_lines)
{
	struct step *step;

	start_job(.request_bytes = MIB(200), .spec = "shared,signal=B:USR1,oom=job");
	step = start_step(.tasks = 4);
	leak_until_killed(step->tasks[1], MIB(195));
	end_step(step, SIGKILL);
	assert_short_output(6, "next time: --mem=300M (a guess: it was still growing");
	assert_contains(output, "\n  sending SIGUSR1 to 'analysis.sh'\n");
	assert_contains(output, "'solver' in rank 1 of step 0 was killed");
	assert_contains(output, "\n  cancelling the job, as oom=job asks\n");
}

MONITOR_TEST(a_kill_of_a_whole_task_says_so)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared,oom=task");

	leak_until_killed(batch->tasks[0], MIB(195));
	assert_short_output(6, "next time: --mem=300M (");
	assert_contains(output, "the task's other processes were killed too");
}

MONITOR_TEST(a_wide_job_near_its_limit_on_every_node_keeps_to_six_lines)
{
	struct step *steps[6];

	start_job(.request_bytes = MIB(200), .spec = "shared", .nodes = MM_COUNT(steps));
	for (size_t node = 0; node < MM_COUNT(steps); node++)
		steps[node] = start_step(.node = node, .tasks = 2);
	advance(SECONDS(5));
	for (size_t node = 0; node < MM_COUNT(steps); node++)
		set_need(steps[node]->tasks[0], MIB(185));
	kill_at_once(steps[1]->tasks[0], (struct kill_options){ 0 });
	assert_short_output(6, "next time: --mem=300M (");
	assert_int_equal(count_of("warning: "), 1);
	assert_contains(output, "'solver' in rank 2 of step 0 was killed on n2");
}

MONITOR_TEST(a_step_with_its_own_option_gets_its_line_within_the_six)
{
	struct step *step;

	start_job(.request_bytes = MIB(400), .spec = "shared");
	step = start_step(.spec = "shared,max=100M");
	leak_until_killed(step->tasks[0], MIB(98));
	end_step(step, SIGKILL);
	assert_short_output(6, "next time: --mem=400M, and set max=150M for step 0 (");
	assert_contains(output, "step 7.0 peak 100 MiB");
}

MONITOR_TEST(high_a_signal_and_a_cancel_fit_in_six_lines)
{
	struct step *batch = start_job(.request_bytes = MIB(400),
				       .spec = "shared,high=100M,max=200M,signal=B:USR1,oom=job");

	leak_until_killed(batch->tasks[0], MIB(195));
	assert_short_output(6, "next time: --mem=400M, and set max=300M (");
}

MONITOR_TEST(two_nodes_that_pass_their_request_and_signal_keep_to_six_lines)
{
	struct step *first;
	struct step *second;

	start_job(.request_bytes = MIB(200), .spec = "shared,signal=USR1", .nodes = 2,
		  .allowed_percent = 120);
	first = start_step();
	second = start_step(.node = 1);
	grow(first->tasks[0], MIB(230), MIB(20));
	leak_until_killed(second->tasks[0], MIB(230));
	assert_short_output(6, "next time: --mem=360M (");
	assert_int_equal(count_of("sending SIGUSR1"), 1);
	assert_true(call_position("print batch", 0) < call_position("scancel *", 0));
}

MONITOR_TEST(a_job_that_succeeds_close_to_its_limit_on_two_nodes_prints_three_lines)
{
	struct step *steps[2];

	start_job(.request_bytes = MIB(200), .spec = "shared", .nodes = 2);
	steps[0] = start_step();
	steps[1] = start_step(.node = 1);
	advance(SECONDS(3));
	set_need(steps[0]->tasks[0], MIB(185));
	set_need(steps[1]->tasks[0], MIB(185));
	advance(SECONDS(3));
	assert_short_output(3, "next time: --mem=220M");
	assert_int_equal(count_of("warning: "), 1);
}

MONITOR_TEST(a_job_that_went_on_past_its_request_says_so_in_its_summary)
{
	struct step *batch =
		start_job(.request_bytes = MIB(200), .spec = "shared", .allowed_percent = 150);

	grow(batch->tasks[0], MIB(220), MIB(110));
	advance(SECONDS(2));
	assert_string_equal(batch->printed, "");
	assert_short_output(3, "next time: --mem=260M");
	assert_contains(output, "has reached its request of 200 MiB");
}

MONITOR_TEST(full_prints_what_the_default_leaves_out)
{
	struct step *step;

	start_job(.request_bytes = MIB(200), .spec = "shared", .report = MM_REPORT_FULL,
		  .nodes = 2);
	step = start_step(.tasks = 2);
	leak_until_killed(step->tasks[1], MIB(195));
	end_step(step, SIGKILL);
	collect_output();
	assert_contains(output, "  growing fastest: rank 1 of step 0");
	assert_contains(output, "  it was pid ");
	assert_contains(output, "  just before: private ");
	assert_contains(output, "  what grew: private ");
	assert_contains(output, "step 7.0 on n1 alone: peak 200 MiB");
	assert_contains(output, "of page cache not counted\n");
	assert_int_equal(count_of("--mem="), 1);
}
