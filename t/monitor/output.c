/* What a whole job prints: how many lines, and where its advice is. */
#include "harness/harness.h"

#include <signal.h>

#define LONGEST_LINE 100

static char output[32768];

static size_t count_of(const char *part)
{
	size_t count = 0;

	for (const char *at = output; (at = strstr(at, part)); at++)
		count++;
	return count;
}

/* Ends the job, and collects what all its steps have printed. */
static void collect_output(void)
{
	end_job();
	wait_for_monitors();
	*output = '\0';
	for (const struct step *step = next_step(NULL); step; step = next_step(step))
		MM_APPEND(output, "%s", step->printed);
}

static void assert_short_output(size_t most_lines, const char *advice)
{
	collect_output();
	if (count_of("\n") > most_lines || count_of("next time: ") + count_of("  try ") != 1)
		fail_msg("too many lines, or not one piece of advice:\n%s", output);
	for (const char *line = output; *line; line = strchr(line, '\n') + 1)
		assert_in_range(strcspn(line, "\n"), 1, LONGEST_LINE);
	assert_contains(output, advice);
	assert_int_equal(count_of("slurm_script") + count_of("memory.") + count_of("pid "), 0);
}

/* Steady growth past the warning, and then the kill. */
static void leak_until_killed(struct cgroup *task, uint64_t near_limit_bytes)
{
	grow(task, near_limit_bytes, near_limit_bytes / 20);
	advance(100);
	oom_kill(task);
	advance(SECONDS(2));
}

static void kill_at_once(struct cgroup *task, struct kill_options options)
{
	advance(SECONDS(2));
	oom_kill_with(task, options);
	advance(SECONDS(2));
}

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
	assert_string_equal(output, "job 7 peak 50 MiB of 200 MiB requested (25%) on n1\n"
				    "  next time: --mem=90M\n"
				    "  details: mem-model report 7\n");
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
	assert_int_equal(count_of("warning: "), 2);
	assert_contains(output, "'solver' in rank 2 of step 0 was killed on n2");
}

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
	assert_contains(output, "its soft limit (high) of 100 MiB; it may go on up to 200 MiB\n");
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

MONITOR_TEST(a_step_with_its_own_option_gets_its_line_within_the_six)
{
	struct step *step;

	start_job(.request_bytes = MIB(400), .spec = "shared");
	step = start_step(.spec = "shared,max=100M");
	leak_until_killed(step->tasks[0], MIB(98));
	end_step(step, SIGKILL);
	assert_short_output(6, "next time: --mem=400M, and set max=150M (");
	assert_contains(output, "step 7.0 peak 100 MiB");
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

RUN_TESTS(monitor_test(a_healthy_job_prints_three_lines_however_many_steps_it_runs),
	  monitor_test(growth_and_imbalance_do_not_lengthen_a_healthy_jobs_output),
	  monitor_test(a_leak_gets_a_warning_the_kill_and_one_piece_of_advice),
	  monitor_test(a_kill_is_printed_while_the_job_still_runs),
	  monitor_test(the_only_task_of_a_step_is_not_called_a_rank),
	  monitor_test(a_signal_and_a_cancel_fit_in_six_lines),
	  monitor_test(a_kill_of_a_whole_task_says_so),
	  monitor_test(a_wide_job_near_its_limit_on_every_node_keeps_to_six_lines),
	  monitor_test(a_kill_at_a_steps_own_limit_advises_that_step),
	  monitor_test(a_kill_at_task_max_advises_task_max),
	  monitor_test(a_kill_at_max_after_passing_high_advises_max),
	  monitor_test(a_kill_at_high_advises_high),
	  monitor_test(a_node_that_ran_out_is_no_reason_to_ask_for_more),
	  monitor_test(a_step_with_its_own_option_gets_its_line_within_the_six),
	  monitor_test(a_step_whose_job_has_no_option_is_advised_for_srun),
	  monitor_test(a_step_that_needs_more_than_its_job_has_is_told_so),
	  monitor_test(with_no_summary_the_advice_follows_the_kill),
	  monitor_test(a_node_that_cannot_reach_the_store_prints_its_kill_and_then_the_advice),
	  monitor_test(full_prints_what_the_default_leaves_out))
