/* signal=: what is asked of Slurm at a warning. */
#include "harness/harness.h"

#include <signal.h>

/* To 120 MiB, which is past warn=50% of 200 MiB. */
static void pass_the_warning(struct step *step)
{
	set_need(step->tasks[0], MIB(120));
	advance(SECONDS(2));
}

static struct step *start_job_with_spec(const char *spec)
{
	return start_job(.request_bytes = MIB(200), .spec = spec);
}

MONITOR_TEST(the_steps_get_one_signal_after_the_warning_is_printed)
{
	struct step *step;

	start_job_with_spec("shared,warn=50%,signal=usr1");
	step = start_step();
	advance(SECONDS(1));
	assert_int_equal(count_calls("scancel *"), 0);
	pass_the_warning(step);
	set_need(step->tasks[0], MIB(90));
	advance(SECONDS(1));
	pass_the_warning(step);

	assert_true(finish_job()->signalled);
	assert_int_equal(count_calls("scancel *"), 1);
	assert_true(call_position("print batch", 0) < call_position("scancel --signal USR1 7", 0));
}

MONITOR_TEST(with_b_the_signal_goes_to_the_batch_script)
{
	pass_the_warning(start_job_with_spec("shared,warn=50%,signal=B:SIGUSR1"));
	assert_int_equal(count_calls("scancel --signal USR1 --batch 7"), 1);
	assert_int_equal(count_calls("syslog info job 7: *sending SIGUSR1 to the batch script"), 1);
	assert_true(finish_job()->signalled);
}

MONITOR_TEST(a_signal_that_reached_no_step_does_not_count_as_an_early_stop)
{
	pass_the_warning(start_job_with_spec("shared,warn=50%,signal=USR1"));
	assert_int_equal(count_calls("scancel --signal USR1 7"), 1);
	assert_false(finish_job()->signalled);
}

MONITOR_TEST(the_signal_of_a_step_goes_to_that_step_alone)
{
	start_job(.request_bytes = MIB(400), .spec = "shared");
	start_step(.name = "0");
	pass_the_warning(start_step(.name = "1", .request_bytes = MIB(200),
				    .spec = "shared,warn=50%,signal=TERM"));
	assert_int_equal(count_calls("scancel *"), 1);
	assert_int_equal(count_calls("scancel --signal TERM 7.1"), 1);
}

MONITOR_TEST(a_step_that_was_signalled_is_not_signalled_again_with_its_job)
{
	struct step *batch =
		start_job(.request_bytes = MIB(400), .spec = "shared,warn=50%,signal=USR1");

	pass_the_warning(start_step(.request_bytes = MIB(200)));
	assert_int_equal(count_calls("scancel --signal USR1 7.0"), 1);
	pass_the_warning(batch);

	assert_string_equal(finding_kinds(finish_job()), "near-limit near-limit");
	assert_contains(finding_of(stored_job(), MM_NEAR_LIMIT, 1)->details,
			"SIGUSR1 was not sent");
	assert_int_equal(count_calls("syslog info job 7: SIGUSR1 was not sent *already"), 1);
	assert_int_equal(count_calls("scancel *"), 1);
}

MONITOR_TEST(a_signal_that_fails_is_reported_and_not_sent_again)
{
	struct step *batch = start_job_with_spec("shared,warn=50%,signal=B:USR1");

	MM_COPY(shared->slurm.failing, "scancel *");
	pass_the_warning(batch);
	advance(SECONDS(20));

	assert_contains(batch->printed, "Connection refused");
	assert_int_equal(count_calls("syslog warning job 7: *Connection refused"), 1);
	assert_int_equal(count_calls("scancel *"), 1);
}

MONITOR_TEST(sampling_goes_on_while_scancel_hangs)
{
	struct step *batch = start_job_with_spec("shared,warn=50%,signal=B:USR1");

	MM_COPY(shared->slurm.slow, "scancel *");
	shared->slurm.delay_ms = SECONDS(3600);
	pass_the_warning(batch);
	assert_int_equal(count_calls("scancel *"), 1);
	oom_kill(batch->tasks[0]);
	advance(SECONDS(2));

	assert_int_equal(times_printed(batch, finding_of(stored_job(), MM_OOM, 0)), 1);
}

MONITOR_TEST(the_steps_of_a_scrontab_job_are_signalled_one_by_one)
{
	start_job_with_spec("shared,warn=50%,signal=USR1");
	shared->slurm.is_cron_job = true;
	pass_the_warning(start_step());
	assert_int_equal(count_calls("scancel *"), 1);
	assert_int_equal(count_calls("scancel --signal USR1 7.0"), 1);
}

MONITOR_TEST(the_script_of_a_scrontab_job_is_signalled_directly)
{
	struct step *batch = start_job_with_spec("shared,warn=50%,signal=B:USR1");
	char call[64];

	shared->slurm.is_cron_job = true;
	pass_the_warning(batch);
	MM_FORMAT(call, "kill -%d %d", SIGUSR1, (int)batch->tasks[0]->pid);
	assert_int_equal(count_calls(call), 1);
	assert_int_equal(count_calls("scancel *"), 0);
}
