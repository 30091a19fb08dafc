/* A short job with no token ends once its record is saved, unless its summary needs slurmctld. */
#include "harness/harness.h"

#include "sizing/history.h"

#include <signal.h>
#include <sys/wait.h>

#define SLURM_MS SECONDS(2)

#define run_job(...) run_job_with((struct job_options){ __VA_ARGS__ })

/* slurmctld is slow, so that a wait for it shows. */
static struct step *run_job_with(struct job_options options)
{
	struct step *batch;

	options.request_bytes = MIB(200);
	options.spec = options.spec ? options.spec : "shared";
	allocate_job_with(options);
	MM_COPY(shared->slurm.slow, "slurmctld load");
	shared->slurm.delay_ms = SLURM_MS;
	batch = start_step(.name = "batch");
	set_need(batch->tasks[0], MIB(20));
	advance(500);
	return batch;
}

static void assert_waits_for_slurm(struct step *step, int wait_status)
{
	assert_in_range(end_step(step, wait_status), SLURM_MS, SLURM_MS + 125);
	assert_false(stored_job()->facts.is_provisional);
}

MONITOR_TEST(the_record_is_saved_then_the_job_ends_and_then_slurmctld_completes_the_record)
{
	struct step *batch = run_job(.by_default = true);
	uint64_t ended_ms = now_ms();

	assert_int_equal(end_step(batch, 0), 0);
	assert_contains(batch->printed, "next time: --mem=64M\n");
	assert_contains(batch->printed, "mem-model report 7");
	assert_true(stored_job()->complete);
	assert_int_equal(stored_job()->state, MM_JOB_COMPLETED);
	assert_int_equal(stored_job()->peak.bytes, MIB(20));
	assert_string_equal(stored_job()->submission->script, "/home/alice/analysis.sh");
	assert_true(stored_job()->facts.is_provisional);
	end_job();
	assert_int_equal(now_ms(), ended_ms);
	/* The harness counts only saves that wait for the disk. */
	assert_int_equal(count_calls("slurmctld *") + count_calls("save"), 0);

	advance(250 + SLURM_MS);
	assert_false(stored_job()->facts.is_provisional);
	assert_string_equal(stored_job()->facts.account, "lab");
	assert_int_equal(finish_job()->state, MM_JOB_COMPLETED);
	assert_true(call_position("print batch", 0) < call_position("slurmctld load", 0));
	assert_true(call_position("slurmctld load", 0) < call_position("save", 0));
	assert_int_equal(count_calls("save"), 1);
	assert_int_equal(count_calls("slurmctld *") + count_calls("sacct*"), 1);
	assert_int_equal(count_calls("syslog *"), 0);
	assert_false(is_pending());
}

MONITOR_TEST(the_record_reaches_the_disk_even_if_slurmctld_is_down)
{
	struct step *batch = run_job(.by_default = true);

	MM_COPY(shared->slurm.slow, "");
	MM_COPY(shared->slurm.failing, "slurmctld *");
	end_step(batch, 0);
	end_job();
	advance(500);
	assert_int_equal(count_calls("save"), 1);
}

MONITOR_TEST(a_job_that_names_a_model_waits_even_if_it_gets_no_token)
{
	assert_waits_for_slurm(run_job(.site = "comment-field = none"), 0);
}

MONITOR_TEST(a_slow_store_does_not_make_it_wait_for_slurmctld_too)
{
	struct step *batch = run_job(.by_default = true);

	shared->store_hangs = true;
	begin_to_end_step(batch, 0);
	advance(500);
	assert_int_not_equal(batch->last_answer, MM_MESSAGE_ENDED);
	shared->store_hangs = false;
	advance(125);
	assert_int_equal(batch->last_answer, MM_MESSAGE_ENDED);
	assert_false(finish_job()->facts.is_provisional);
}

MONITOR_TEST(a_monitor_that_dies_before_it_has_asked_is_made_up_for)
{
	end_step(run_job(.by_default = true), 0);
	monitor_kill(0);
	assert_false(finish_job()->facts.is_provisional);
	assert_int_equal(stored_job()->state, MM_JOB_COMPLETED);
	assert_int_equal(count_calls("syslog warning job 7: the monitor died*"), 1);
}

MONITOR_TEST(a_script_that_requeues_itself_is_recorded_as_requeued)
{
	end_step(run_job(.by_default = true), 0);
	shared->slurm.restart_count = 1;
	MM_COPY(shared->slurm.job_state, "PENDING");
	assert_string_equal(finish_job()->ending.stopped_by, MM_REQUEUED);
}

MONITOR_TEST(a_scrontab_job_that_is_pending_again_has_completed)
{
	shared->slurm.is_cron_job = true;
	end_step(run_job(.by_default = true), 0);
	shared->slurm.restart_count = 1;
	MM_COPY(shared->slurm.job_state, "PENDING");
	assert_int_equal(finish_job()->state, MM_JOB_COMPLETED);
}

MONITOR_TEST(a_script_that_traps_sigterm_waits_and_is_told_that_it_was_cancelled)
{
	struct step *batch = run_job(.by_default = true);

	batch->tasks[0]->traps_sigterm = true;
	run_program(batch->tasks[0], "bash");
	advance(125);
	MM_COPY(shared->slurm.job_state, "CANCELLED");
	assert_waits_for_slurm(batch, 0);
	assert_contains(batch->printed, "it was cancelled");
}

MONITOR_TEST(a_job_that_fails_waits)
{
	assert_waits_for_slurm(run_job(.by_default = true), W_EXITCODE(1, 0));
}

MONITOR_TEST(a_job_with_a_step_that_was_stopped_waits)
{
	struct step *batch = run_job(.by_default = true);

	end_step(start_step(), SIGTERM);
	assert_waits_for_slurm(batch, 0);
}

MONITOR_TEST(a_job_that_gets_a_token_waits)
{
	assert_waits_for_slurm(run_job(.by_default = true, .site = "publish-after = 0"), 0);
	assert_contains(shared->slurm.comment, "peak=");
}

MONITOR_TEST(a_job_that_may_have_reached_a_time_limit_waits)
{
	struct step *batch = run_job(.by_default = true, .site = "publish-after = 1h");

	advance(SECONDS(60));
	assert_waits_for_slurm(batch, 0);
}

MONITOR_TEST(a_job_with_an_output_file_waits)
{
	assert_waits_for_slurm(run_job(.by_default = true, .output = "out.json"), 0);
	assert_contains(read_file(test_path("out.json")), "\"lab\"");
}

MONITOR_TEST(a_job_with_gpus_waits)
{
	assert_waits_for_slurm(run_job(.by_default = true, .has_gpus = true), 0);
}

MONITOR_TEST(a_job_on_two_nodes_waits)
{
	assert_waits_for_slurm(run_job(.by_default = true, .nodes = 2), 0);
}

MONITOR_TEST(a_restarted_job_waits)
{
	shared->slurm.restart_count = 1;
	assert_waits_for_slurm(run_job(.by_default = true), 0);
}

MONITOR_TEST(a_job_that_has_failed_with_less_waits_and_keeps_its_request)
{
	struct step *batch = run_job(.by_default = true);
	struct mm_store store = { 0 };
	struct mm_node_record earlier;
	struct mm_submission submission;
	struct mm_job_record failure;

	advance(SECONDS(1));
	earlier = stored_job()->nodes[0];
	/* Only slurmctld's answer shows that this job has the same CPUs. */
	submission = *earlier.submission;
	submission.tasks = submission.tasks_per_node = submission.cpus_per_task = 1;
	earlier.submission = &submission;
	earlier.job.job_id = 6;
	earlier.request_bytes = MIB(100);
	earlier.end_time = earlier.saved_time;
	earlier.failed = earlier.settled = true;
	failure = mm_job_record_of(&earlier);
	MM_COPY(store.path, test_path("store").text);
	assert_int_equal(mm_history_add(&store, &failure, MM_LOG_ONLY), 0);

	assert_waits_for_slurm(batch, 0);
	assert_contains(batch->printed, "next time: --mem=200M (the last request that worked");
	assert_null(strstr(batch->printed, "--mem=64M"));
}

MONITOR_TEST(a_broken_store_is_reported_once)
{
	struct step *batch = run_job(.by_default = true);
	const char *report;

	write_file(test_path("store/demo"), "a file in place of a folder");
	end_step(batch, 0);
	report = strstr(batch->printed, "not saved");
	assert_non_null(report);
	assert_null(strstr(report + 1, "not saved"));
	assert_contains(batch->printed, "peak 20");
}
