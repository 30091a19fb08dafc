/* Retrying a job, with slurmctld and the monitor failing at each point. */
#include "harness/retry.h"

#include <sys/stat.h>

#define CALLS_IN_A_RETRY 13

MONITOR_TEST(a_job_that_succeeds_costs_one_more_read)
{
	start_auto();
	assert_not_requeued();
	assert_int_equal(count_calls("slurmctld *"), 3);
	assert_contains(shared->slurm.comment, "mem-model:v=1,peak=");
}

MONITOR_TEST(the_note_precedes_the_requeue_and_the_update_follows_the_clean_up)
{
	struct step *batch = start_auto();

	kill_and_fail(batch);
	assert_contains(batch->printed, "requeued for retry 1, with --mem=400M");
	assert_null(strstr(batch->printed, "next time"));
	append_file(test_path("out"), "last words\n");
	assert_requeued_with(400);
	assert_true(call_position("slurmctld update 7 admin-comment *retries=1*", 0) <
		    call_position("slurmctld requeue 7 running", 0));
	assert_true(call_time_ms("slurmctld update 7 mem 400*", 0) + FIRST_MS >=
		    shared->slurm.completing_until_ms);
	assert_string_equal(read_file(test_path("out.attempt-1")), "results\nlast words\n");
	assert_int_equal(retry_state().typed_bytes, MIB(200));
}

MONITOR_TEST(a_large_output_is_renamed)
{
	struct step *batch = start_auto();
	struct stat status;

	assert_int_equal(truncate(test_path("out").text, MIB(100)), 0);
	kill_and_fail(batch);
	assert_int_equal(access(test_path("out").text, F_OK), -1);
	assert_int_equal(stat(test_path("out.attempt-1").text, &status), 0);
	assert_int_equal(status.st_size, MIB(100));
}

MONITOR_TEST(a_job_whose_output_cannot_be_saved_is_not_retried)
{
	struct step *batch = start_auto();

	write_file(test_path("out.attempt-1/mine"), "kept");
	kill_and_fail(batch);
	assert_contains(batch->printed, "not retried: cannot save its output as out.attempt-1");
	assert_int_equal(count_calls("slurmctld requeue*"), 0);
	assert_string_equal(read_file(test_path("out")), "results\n");
}

MONITOR_TEST(a_renamed_output_is_put_back_if_the_other_cannot_be_saved)
{
	struct step *batch = start_auto(.error_file = "err");
	struct stat status;

	assert_int_equal(truncate(test_path("out").text, MIB(70)), 0);
	write_file(test_path("err"), "warnings\n");
	write_file(test_path("err.attempt-1/mine"), "kept");
	kill_and_fail(batch);
	assert_contains(batch->printed, "not retried: cannot save its output as err.attempt-1");
	assert_not_requeued();
	assert_int_equal(stat(test_path("out").text, &status), 0);
	assert_int_equal(status.st_size, MIB(70));
	assert_string_equal(read_file(test_path("err")), "warnings\n");
}

MONITOR_TEST(a_file_that_the_array_shares_is_not_copied)
{
	shared->slurm.array_job_id = 5;
	MM_COPY(shared->slurm.output_pattern, "all-%A.out");
	kill_and_fail(start_auto());
	assert_requeued_with(400);
	assert_string_equal(read_file(test_path("out")), "results\n");
	assert_int_equal(access(test_path("out.attempt-1").text, F_OK), -1);
}

MONITOR_TEST(a_retried_attempt_advises_only_the_size_of_its_retry)
{
	kill_and_fail(start_auto());
	assert_int_equal(finish_job()->advice.unit_bytes, MIB(400));
	assert_int_equal(shared->slurm.memory_mib, 400);
}

static struct step *rerun_using(uint64_t mib, enum mm_report_level report)
{
	struct step *batch;

	MM_COPY(shared->slurm.comment, "mem-model-auto:typed=100,size=200,previous=100,retries=1,"
				       "retried=1,cause=1,killed-at=100");
	shared->slurm.restart_count = 1;
	batch = start_auto(.report = report);
	set_need(batch->tasks[0], MIB(mib));
	advance(SECONDS(2));
	end_step(batch, 0);
	return batch;
}

MONITOR_TEST(a_rerun_says_that_it_is_one)
{
	const struct step *batch = rerun_using(110, MM_REPORT_SUMMARY);

	assert_contains(batch->printed, "restarted once");
	assert_null(strstr(batch->printed, "skipped"));
	assert_int_equal(finish_job()->skipping, MM_SKIPPED_NOTHING);
}

MONITOR_TEST(one_that_ends_well_under_its_kill_is_flagged_and_keeps_its_request)
{
	assert_contains(rerun_using(70, MM_REPORT_SUMMARY)->printed,
			"probably skipped work that was left half done; it had reached 100 MiB");
	assert_int_equal(finish_job()->advice.unit_bytes, MIB(200));
}

MONITOR_TEST(one_that_ends_a_little_under_it_may_have_skipped_work)
{
	assert_contains(rerun_using(88, MM_REPORT_SUMMARY)->printed,
			"check its results: the rerun may have skipped");
}

MONITOR_TEST(even_if_it_asked_for_no_summary)
{
	assert_contains(rerun_using(5, MM_REPORT_NONE)->printed, "probably skipped work");
}

MONITOR_TEST(a_refused_requeue_leaves_the_output_and_the_token_as_they_would_be)
{
	struct step *batch = start_auto();

	MM_COPY(shared->slurm.failing, "slurmctld requeue*");
	kill_and_fail(batch);
	assert_contains(batch->printed, "not retried: Slurm refused to requeue it: Access denied");
	assert_int_equal(access(test_path("out.attempt-1").text, F_OK), -1);
	assert_contains(shared->slurm.comment, ",oom=1,");
}

MONITOR_TEST(a_job_with_no_summary_is_still_told_which_limit_stopped_it)
{
	struct step *batch = start_auto(.report = MM_REPORT_NONE, .site = "retry-max = 200M");

	kill_and_fail(batch);
	assert_contains(batch->printed, "not retried: the site's cap for retries allows no more");
	assert_not_requeued();
}

MONITOR_TEST(a_step_that_asks_for_retries_is_told_where_to_ask)
{
	struct step *step;

	start_job(.request_bytes = MIB(200), .spec = "shared");
	step = start_step(.spec = "auto");
	kill_and_fail(step);
	assert_contains(step->printed,
			"not retried: Slurm cannot rerun one step; give auto to sbatch");
	assert_not_requeued();
}

MONITOR_TEST(a_job_that_was_cancelled_after_its_kill_stays_cancelled)
{
	struct step *batch = start_auto(.retry_state = LOWERED);

	MM_COPY(shared->slurm.job_state, "CANCELLED");
	kill_and_fail(batch);
	assert_not_requeued();
}

MONITOR_TEST(pre_emption_uses_no_retry_and_keeps_the_note)
{
	struct step *batch;

	MM_COPY(shared->slurm.comment, LOWERED);
	batch = start_auto();
	shared->slurm.is_preempted = true;
	end_step(batch, SIGTERM);
	assert_not_requeued();
	assert_string_equal(shared->slurm.comment, LOWERED);
}

MONITOR_TEST(the_count_comes_from_the_note_and_not_from_the_restarts)
{
	MM_COPY(shared->slurm.comment, "mem-model-auto:typed=100,size=200,retries=1,retried=1");
	shared->slurm.restart_count = 7;
	kill_and_fail(start_auto());
	assert_requeued_with(400);
	assert_int_equal(retry_state().retries, 2);
	assert_string_equal(read_file(test_path("out.attempt-8")), "results\n");
}

MONITOR_TEST(below_it_another_failure_gets_the_typed_request)
{
	struct step *batch = start_auto(.retry_state = LOWERED);

	end_step(batch, FAILED);
	assert_contains(batch->printed, "with --mem=1000M, since it had less than you typed");
	assert_requeued_with(1000);
}

MONITOR_TEST(a_usual_run_gets_no_warning_and_growth_gets_one_with_no_signal)
{
	struct step *batch =
		with_output(start_job(.request_bytes = MIB(200), .spec = "auto,signal=B:USR1",
				      .retry_state = LOWERED));

	set_need(batch->tasks[0], MIB(190));
	advance(SECONDS(3));
	assert_string_equal(batch->printed, "");
	set_need(batch->tasks[0], MIB(195));
	advance(SECONDS(3));
	assert_contains(batch->printed, "warning");
	assert_int_equal(count_calls("scancel*"), 0);
	assert_int_equal(count_calls("syslog info job 7: SIGUSR1 was not sent *was lowered*"), 1);
}

MONITOR_TEST(an_update_that_adds_cpus_is_undone)
{
	shared->slurm.adds_cpus = true;
	kill_and_fail(start_auto());
	assert_requeued_with(200);
	assert_int_equal(shared->slurm.added_cpus, 0);
	assert_string_equal(retry_state().refusal, "it would have changed the CPUs");
}

MONITOR_TEST(but_not_on_the_way_back_to_the_typed_request)
{
	shared->slurm.adds_cpus = true;
	end_step(start_auto(.retry_state = LOWERED), FAILED);
	assert_requeued_with(1000);
}

MONITOR_TEST(a_job_whose_note_is_dropped_is_not_requeued)
{
	struct step *batch = start_auto();

	shared->slurm.drops_comments = true;
	kill_and_fail(batch);
	assert_contains(batch->printed, "not retried: Slurm did not keep the comment");
	assert_not_requeued();
}

MONITOR_TEST(nor_one_that_has_often_started_with_no_count)
{
	shared->slurm.restart_count = 20;
	kill_and_fail(start_auto());
	assert_not_requeued();
}

MONITOR_TEST(broken_settings_allow_no_more_than_the_typed_request)
{
	kill_and_fail(start_auto(.site = "retry-max = 256 GiG"));
	assert_not_requeued();
}

MONITOR_TEST(a_size_that_can_never_start_is_undone)
{
	kill_and_fail(start_auto());
	shared->slurm.startable_mib = 300;
	assert_requeued_with(200);
	assert_contains(retry_state().refusal, "never have started");
}

MONITOR_TEST(a_size_that_the_user_sets_meanwhile_is_left)
{
	kill_and_fail(start_auto());
	shared->slurm.memory_mib = 5000;
	assert_requeued_with(5000);
}

MONITOR_TEST(with_slurmctld_down_the_script_is_held_for_half_a_minute_and_retried_later)
{
	struct step *batch = start_auto(.retry_state = LOWERED);

	shared->slurm.down_until_ms = shared->now_ms + SECONDS(100);
	assert_in_range(end_step(batch, FAILED), SECONDS(30), SECONDS(37));
	assert_contains(batch->printed, "a retry may still follow");
	*shared->slurm.job_state = '\0';
	assert_requeued_with(1000);
	assert_int_equal(retry_state().retries, 1);
}

/* From the script's end, each call in turn is the first to find slurmctld away. */
static void retry_through_outages(void **state, bool kills_monitor)
{
	for (uint64_t call = 1; call <= CALLS_IN_A_RETRY; call++) {
		struct step *batch;

		if (call > 1) {
			harness_tear_down(state);
			harness_set_up(state);
		}
		batch = start_auto();
		oom_kill(batch->tasks[0]);
		advance(SECONDS(2));
		shared->slurm.calls_until_outage = call;
		shared->slurm.outage_ms = SECONDS(12);
		if (kills_monitor) {
			begin_to_end_step(batch, FAILED);
			monitor_kill(0);
			restart_monitor(0);
		}
		end_step(batch, FAILED);
		assert_requeued_with(400);
		assert_int_equal(shared->slurm.restart_count, 1);
		assert_int_equal(retry_state().retries, 1);
		assert_string_equal(retry_state().refusal, "");
		assert_string_equal(read_file(test_path("out.attempt-1")), "results\n");
		harness_finish();
	}
}

TEST_WITH(slurmctld_may_be_away_at_any_call, harness_set_up, harness_tear_down)
{
	retry_through_outages(state, false);
}

TEST_WITH(and_the_monitor_may_be_killed_there, harness_set_up, harness_tear_down)
{
	retry_through_outages(state, true);
}
