/* An attempt that will be retried goes no further, and any other runs on. */
#include "harness/retry.h"

/* What the script passes to its steps. */
#define STOPS "mem-model-auto:typed=200,size=200,stops=1"

static bool dies_whole(const struct cgroup *cgroup)
{
	return setting_of(cgroup, "memory.oom.group") == 1;
}

static bool was_killed(const struct step *step)
{
	return setting_of(step->cgroup, "cgroup.kill") == 1;
}

static void assert_runs_on(struct step *batch)
{
	assert_false(dies_whole(batch->cgroup));
	oom_kill(batch->tasks[0]);
	advance(SECONDS(5));
	assert_false(was_killed(batch));
	end_step(batch, 0);
	finish_job();
	assert_int_equal(count_calls("slurmctld requeue*"), 0);
}

MONITOR_TEST(a_kill_ends_every_step_at_once_and_is_retried_whatever_the_exit_status)
{
	struct step *batch = start_auto();
	struct step *step = start_step();

	assert_true(dies_whole(batch->cgroup) && dies_whole(step->cgroup));
	oom_kill(step->tasks[0]);
	assert_true(was_killed(batch) && was_killed(step));
	end_step(step, SIGKILL);
	end_step(batch, 0);
	assert_requeued_with(400);
	assert_int_equal(retry_state().killed_bytes, MIB(200));
	assert_int_equal(count_calls("slurmctld kill*"), 0);
}

MONITOR_TEST(a_step_with_a_fixed_limit_is_left_alone)
{
	struct step *batch = start_auto();
	struct step *step = start_step(.request_bytes = MIB(80));

	assert_false(dies_whole(step->cgroup));
	oom_kill(step->tasks[0]);
	end_step(step, FAILED);
	assert_false(was_killed(batch));
	assert_not_requeued();
}

MONITOR_TEST(and_so_is_one_that_says_that_it_copes)
{
	struct step *batch = start_auto();
	struct step *step = start_step(.spec = "shared,oom=process");

	assert_false(dies_whole(step->cgroup));
	oom_kill(step->tasks[0]);
	end_step(step, 0);
	assert_false(was_killed(batch));
	assert_not_requeued();
}

MONITOR_TEST(a_task_whose_own_limit_grows_dies_whole_too)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "per-task,retry=1");
	struct step *step = start_step(.tasks = 2);

	assert_true(dies_whole(step->tasks[1]));
	oom_kill(step->tasks[1]);
	assert_true(was_killed(batch));
}

MONITOR_TEST(a_job_with_a_fixed_max_runs_on)
{
	assert_runs_on(start_job(.request_bytes = MIB(200), .spec = "auto,max=100M"));
}

MONITOR_TEST(a_job_with_oom_process_runs_on_and_is_told_why_it_was_not_retried)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "auto,oom=process");

	assert_runs_on(batch);
	assert_contains(batch->printed, "not retried: the script went on after the kill");
}

MONITOR_TEST(a_job_with_retries_only_by_default_runs_on)
{
	assert_runs_on(start_auto(.by_default = true));
}

MONITOR_TEST(a_job_that_cannot_be_requeued_runs_on)
{
	shared->slurm.forbids_requeue = true;
	assert_runs_on(start_auto());
}

MONITOR_TEST(a_job_with_no_retry_left_runs_on)
{
	MM_COPY(shared->slurm.comment, "mem-model-auto:typed=100,size=200,retries=4");
	assert_runs_on(start_auto());
}

MONITOR_TEST(a_job_at_its_retry_max_runs_on)
{
	struct step *batch = start_auto(.site = "retry-max = 200M");

	assert_runs_on(batch);
	assert_contains(batch->printed, "not retried: the site's cap for retries allows no more");
}

MONITOR_TEST(a_stopped_job_that_turns_out_to_have_no_room_is_rerun_as_it_is)
{
	struct step *batch = start_auto();

	shared->slurm.largest_node_mib = 200;
	kill_and_fail(batch);
	assert_requeued_with(200);
	assert_true(retry_state().runs_on);
}

MONITOR_TEST(a_retry_that_takes_the_last_room_needs_no_such_rerun)
{
	struct step *batch = start_auto();

	shared->slurm.largest_node_mib = 300;
	kill_and_fail(batch);
	assert_requeued_with(300);
	assert_true(retry_state().runs_on);
}

MONITOR_TEST(either_then_runs_on)
{
	MM_COPY(shared->slurm.comment, "mem-model-auto:typed=200,size=200,retries=1,runs-on=1");
	assert_runs_on(start_auto());
}

MONITOR_TEST(and_is_not_retried_after_that_even_if_room_has_appeared)
{
	MM_COPY(shared->slurm.comment, "mem-model-auto:typed=200,size=200,retries=1,runs-on=1");
	kill_and_fail(start_auto());
	assert_not_requeued();
}

MONITOR_TEST(a_monitor_that_takes_over_stops_the_attempt_for_a_kill_that_it_missed)
{
	struct step *batch = start_auto();

	monitor_kill(0);
	oom_kill(batch->tasks[0]);
	restart_monitor(0);
	assert_true(was_killed(batch));
	end_step(batch, 0);
	assert_requeued_with(400);
}

MONITOR_TEST(a_script_that_the_kernel_took_whole_when_the_node_ran_out_is_rerun_too)
{
	struct step *batch = start_auto();

	set_need(batch->tasks[0], MIB(50));
	oom_kill(batch->tasks[0], .by_node = true);
	end_step(batch, SIGKILL);
	assert_requeued_with(200);
	assert_false(retry_state().runs_on);
	assert_int_equal(retry_state().killed_bytes, MIB(50));
}

MONITOR_TEST(a_kill_after_the_script_has_ended_stops_nothing)
{
	struct step *batch = start_auto(.nodes = 2);

	MM_COPY(shared->slurm.slow, "slurmctld family*");
	shared->slurm.delay_ms = SECONDS(2);
	begin_to_end_step(batch, 0);
	oom_kill(batch->tasks[0]);
	end_step(batch, 0);
	assert_not_requeued();
}

static void stop_from_second_node(const char *steps_note)
{
	struct step *batch = start_auto(.nodes = 2, .retry_state = steps_note);
	struct step *step = start_step(.node = 1);

	assert_int_equal(dies_whole(step->cgroup), steps_note != NULL);
	oom_kill(step->tasks[0]);
	begin_to_end_step(step, SIGKILL);
	advance(SECONDS(1));
	assert_true(call_position("slurmctld update 7 *retries=1*", 0) <
		    call_position("slurmctld kill 7 script", 0));
	advance(SECONDS(5));
	assert_int_not_equal(step->last_answer, MM_MESSAGE_ENDED);
	end_step(batch, SIGKILL);
	assert_true(call_position("slurmctld kill 7 steps", 0) <
		    call_position("slurmctld requeue*", 0));
	end_step(step, SIGKILL);
	assert_contains(batch->printed, "with --mem=400M; the script was stopped here");
	assert_requeued_with(400);
	assert_int_equal(retry_state().retries, 1);
	assert_false(retry_state().stops_at_kill);
	assert_string_equal(read_file(test_path("out.attempt-1")), "results\n");
}

MONITOR_TEST(a_step_on_another_node_does_not_end_before_the_script)
{
	stop_from_second_node(STOPS);
	assert_true(call_position("slurmctld kill 7 freeze", 0) <
		    call_position("slurmctld family*", 0));
}

MONITOR_TEST(a_frozen_script_is_killed_even_while_it_is_being_preempted)
{
	struct step *step;

	start_auto(.nodes = 2, .retry_state = STOPS);
	step = start_step(.node = 1);
	shared->slurm.is_preempted = shared->slurm.ends_as_preempted = true;
	oom_kill(step->tasks[0]);
	advance(SECONDS(2));
	assert_int_equal(count_calls("slurmctld kill 7 freeze"), 1);
	assert_int_equal(count_calls("slurmctld kill 7 script"), 1);
	assert_int_equal(count_calls("slurmctld update*"), 0);
}

MONITOR_TEST(and_is_requeued_where_slurm_would_take_that_for_a_failure)
{
	struct step *batch = start_auto();

	shared->slurm.is_preempted = true;
	kill_and_fail(batch);
	assert_requeued_with(400);
}

MONITOR_TEST(but_not_where_slurm_will_requeue_it)
{
	struct step *batch = start_auto();

	shared->slurm.is_preempted = shared->slurm.ends_as_preempted = true;
	kill_and_fail(batch);
	assert_not_requeued();
}

MONITOR_TEST(the_log_tells_the_story_of_a_retry)
{
	kill_and_fail(start_auto());
	assert_requeued_with(400);
	assert_true(
		call_position("syslog info job 7: stopped its steps*", 0) <
		call_position("syslog info job 7: attempt 1 had 200M and is requeued, to get 400M",
			      0));
	assert_int_equal(count_calls("syslog info job 7: job 7 now asks for 400M instead of 200M"),
			 1);
	assert_int_equal(count_calls("syslog warning*") + count_calls("syslog debug*"), 0);
}

MONITOR_TEST(and_why_there_was_none)
{
	MM_COPY(shared->slurm.failing, "slurmctld requeue*");
	kill_and_fail(start_auto());
	finish_job();
	assert_true(
		count_calls("syslog warning job 7: Slurm did not requeue job 7 *Access denied") >
		0);
	assert_int_equal(count_calls("syslog info job 7: not retried: Slurm refused to requeue*"),
			 1);
}

MONITOR_TEST(even_if_the_script_did_not_tell_that_node)
{
	stop_from_second_node(NULL);
}

MONITOR_TEST(where_the_script_runs_on_such_a_step_ends_once_its_kill_is_in_the_note)
{
	struct step *step;

	start_auto(.nodes = 2, .by_default = true);
	step = start_step(.node = 1);
	MM_COPY(shared->slurm.slow, "slurmctld family*");
	shared->slurm.delay_ms = SECONDS(5);
	oom_kill(step->tasks[0]);
	end_step(step, FAILED);
	assert_int_equal(retry_state().killed_attempt, 1);
	assert_int_equal(count_calls("slurmctld kill*"), 0);
}

MONITOR_TEST(a_script_that_starts_while_slurmctld_is_away_is_stopped_all_the_same)
{
	struct step *batch;

	shared->slurm.down_until_ms = shared->now_ms + SECONDS(20);
	batch = start_auto();
	assert_true(dies_whole(batch->cgroup));
	oom_kill(batch->tasks[0]);
	end_step(batch, SIGKILL);
	assert_requeued_with(400);
}

MONITOR_TEST(until_slurmctld_says_that_it_cannot_be_requeued)
{
	struct step *batch;

	shared->slurm.down_until_ms = shared->now_ms + SECONDS(20);
	shared->slurm.forbids_requeue = true;
	batch = start_auto();
	advance(SECONDS(40));
	assert_runs_on(batch);
}

MONITOR_TEST(a_lowered_job_is_stopped_even_with_oom_process)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "auto,oom=process",
				       .retry_state = LOWERED);

	oom_kill(batch->tasks[0]);
	assert_true(was_killed(batch));
}

MONITOR_TEST(one_that_was_short_of_cache_is_stopped_just_before_its_real_time_limit)
{
	struct step *batch = start_auto(.retry_state = LOWERED, .time_limit_seconds = 20);

	shared->slurm.time_limit_seconds = 30;
	shared->slurm.over_time_seconds = 10;
	read_files(batch->tasks[0], MIB(400), MIB(100));
	advance(SECONDS(31));
	assert_false(was_killed(batch));
	advance(SECONDS(3));
	assert_true(was_killed(batch));
	end_step(batch, SIGKILL);
	assert_requeued_with(1000);
}

MONITOR_TEST(one_that_was_not_may_use_all_its_time)
{
	struct step *batch = start_auto(.retry_state = LOWERED, .time_limit_seconds = 20);

	set_need(batch->tasks[0], MIB(150));
	advance(SECONDS(18));
	assert_false(was_killed(batch));
	assert_not_requeued();
}

static void time_out_using(uint64_t mib)
{
	struct step *batch = start_auto(.retry_state = LOWERED);

	set_need(batch->tasks[0], MIB(mib));
	advance(SECONDS(1));
	MM_COPY(shared->slurm.job_state, "TIMEOUT");
	end_step(batch, SIGTERM);
}

MONITOR_TEST(if_it_then_times_out_it_is_rerun_in_case_its_heap_was_too_small)
{
	time_out_using(60);
	assert_requeued_with(1000);
	assert_int_equal(retry_state().cause, MM_CAUSE_TIMEOUT);
}

MONITOR_TEST(or_if_it_traps_the_signal_and_exits_with_0)
{
	struct step *batch = start_auto(.retry_state = LOWERED, .time_limit_seconds = 20);

	set_need(batch->tasks[0], MIB(60));
	advance(SECONDS(25));
	MM_COPY(shared->slurm.job_state, "TIMEOUT");
	end_step(batch, 0);
	assert_requeued_with(1000);
}

MONITOR_TEST(unless_it_used_hardly_any_of_its_memory)
{
	time_out_using(6);
	assert_not_requeued();
}
