/* A monitor is killed, and its successor goes on from its state. */
#include "harness/harness.h"

static void replace_monitor(void)
{
	monitor_kill(0);
	restart_monitor(0);
}

MONITOR_TEST(a_peak_that_was_not_yet_saved_survives)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared");

	set_need(batch->tasks[0], MIB(150));
	advance(250);
	set_need(batch->tasks[0], MIB(20));
	advance(250);
	assert_null(stored_job_or_null());
	replace_monitor();
	advance(SECONDS(1));

	assert_int_equal(finish_job()->peak.bytes, MIB(150));
	assert_true(stored_job()->complete);
	assert_int_equal(stored_job()->start_time, FIRST_TIME);
}

MONITOR_TEST(memory_high_is_restored_after_the_plugin_removed_it)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared,max=280M",
				       .allowed_percent = 150);

	monitor_kill(0);
	write_limits(batch->job, (struct mm_limits){ MM_UNLIMITED, MIB(280) });
	restart_monitor(0);
	assert_limits(batch->job, MIB(200), MIB(280));
}

MONITOR_TEST(a_lifted_memory_high_stays_lifted)
{
	struct step *batch =
		start_job(.request_bytes = MIB(200), .spec = "shared", .allowed_percent = 150);

	set_need(batch->tasks[0], MIB(210));
	set_need(batch->tasks[0], MIB(50));
	advance(SECONDS(1));
	replace_monitor();
	advance(SECONDS(2));
	assert_limits(batch->job, MIB(300), MIB(300));
}

MONITOR_TEST(no_warning_kill_or_signal_is_repeated)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared,signal=B:USR1");
	const struct mm_job_record *job;

	set_need(batch->tasks[0], MIB(185));
	advance(SECONDS(2));
	oom_kill(batch->tasks[0]);
	set_need(batch->tasks[0], MIB(185));
	advance(SECONDS(1));
	replace_monitor();
	advance(SECONDS(3));

	job = finish_job();
	assert_string_equal(finding_kinds(job), "near-limit oom");
	assert_int_equal(job->oom_kills, 1);
	assert_int_equal(times_printed(batch, finding_of(job, MM_NEAR_LIMIT, 0)), 1);
	assert_int_equal(times_printed(batch, finding_of(job, MM_OOM, 0)), 1);
	assert_int_equal(count_calls("scancel *"), 1);
}

MONITOR_TEST(the_warning_of_a_step_and_its_signal_are_not_repeated)
{
	struct step *step;

	start_job(.request_bytes = MIB(400), .spec = "shared");
	step = start_step(.request_bytes = MIB(100), .spec = "shared,signal=USR1");
	set_need(step->tasks[0], MIB(93));
	advance(SECONDS(2));
	replace_monitor();
	advance(SECONDS(2));

	assert_string_equal(finding_kinds(finish_job()), "near-limit");
	assert_int_equal(count_calls("scancel *"), 1);
}

MONITOR_TEST(the_lifted_memory_high_of_a_step_is_not_lowered_or_reported_again)
{
	struct step *step;

	start_job(.request_bytes = MIB(400), .spec = "shared");
	step = start_step(.request_bytes = MIB(200), .spec = "shared,high=100M");
	set_need(step->tasks[0], MIB(120));
	advance(SECONDS(2));
	replace_monitor();
	advance(SECONDS(2));

	assert_string_equal(finding_kinds(finish_job()), "near-limit");
}

MONITOR_TEST(a_line_that_was_deferred_is_printed_by_the_successor)
{
	struct step *batch = start_job(.request_bytes = MIB(100), .spec = "shared");

	oom_kill(batch->tasks[0]);
	assert_string_equal(batch->printed, "");
	replace_monitor();
	advance(SECONDS(2));
	assert_int_equal(times_printed(batch, finding_of(stored_job(), MM_OOM, 0)), 1);
}

MONITOR_TEST(a_kill_while_no_monitor_ran_is_reported)
{
	struct step *batch = start_job(.request_bytes = MIB(100), .spec = "shared");

	monitor_kill(0);
	oom_kill(batch->tasks[0]);
	restart_monitor(0);
	advance(SECONDS(2));

	assert_int_equal(stored_job()->oom_kills, 1);
	assert_string_equal(finding_of(stored_job(), MM_OOM, 0)->limit, "job");
	assert_int_equal(times_printed(batch, finding_of(stored_job(), MM_OOM, 0)), 1);
}

MONITOR_TEST(the_successor_knows_the_ranks_and_limits_of_a_running_step)
{
	const struct mm_finding *kill;
	struct step *step;

	start_job(.request_bytes = MIB(200), .spec = "per-task");
	step = start_step(.tasks = 2);
	replace_monitor();
	oom_kill(step->tasks[1]);

	kill = finding_of(finish_job(), MM_OOM, 0);
	assert_int_equal(kill->rank, 1);
	assert_string_equal(kill->limit, "task");
	assert_int_equal(kill->limit_bytes, MIB(100));
}

MONITOR_TEST(a_save_dies_with_its_monitor_and_the_successor_stores_the_record)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared");

	shared->store_hangs = true;
	set_need(batch->tasks[0], MIB(50));
	advance(SECONDS(3));
	assert_int_equal(process_count(), 2);
	monitor_kill(0);
	assert_int_equal(process_count(), 0);

	shared->store_hangs = false;
	restart_monitor(0);
	advance(1125);
	assert_int_equal(stored_job()->peak.bytes, MIB(50));
}

MONITOR_TEST(the_extern_step_finishes_a_job_whose_monitor_died_between_steps)
{
	struct step *step;

	allocate_job(.request_bytes = MIB(200), .spec = "shared");
	step = start_step(.role = MM_ROLE_OPEN_ENDED);
	set_need(step->tasks[0], MIB(50));
	end_step(step, 0);
	monitor_kill(0);

	assert_true(finish_job()->complete);
	assert_contains(shared->slurm.stored_comment, "peak=52428800");
}

MONITOR_TEST(state_from_another_release_is_dropped_and_the_record_says_so)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared,max=150M");

	monitor_kill(0);
	write_file(node_path(0, "/run/mem-model/%d/state", JOB_ID), "0.0.1 1234");
	restart_monitor(0);
	assert_limits(batch->job, MIB(150), MIB(150));
	assert_false(finish_job()->complete);
}
