/* When the record is saved, and what happens when the store fails. */
#include "harness/harness.h"

#include <unistd.h>

/* At 50 MiB, and saved. */
static struct step *start_saved_job(const char *output)
{
	struct step *batch =
		start_job(.request_bytes = MIB(200), .spec = "shared", .output = output);

	set_need(batch->tasks[0], MIB(50));
	advance(SECONDS(2));
	assert_int_equal(stored_job()->peak.bytes, MIB(50));
	return batch;
}

static void assert_file_has_peak(const char *name, uint64_t bytes)
{
	char field[64];

	MM_FORMAT(field, "\"peak_bytes\":%llu,", (unsigned long long)bytes);
	assert_contains(read_file(test_path(name)), field);
}

MONITOR_TEST(a_short_job_is_saved_once_at_its_end_with_what_slurm_knows_of_it)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared");
	const struct mm_job_record *job;

	set_need(batch->tasks[0], MIB(50));
	advance(400);
	assert_null(stored_job_or_null());

	job = finish_job();
	assert_int_equal(count_calls("save"), 1);
	assert_int_equal(count_calls("slurmctld load"), 1);
	assert_true(job->complete);
	assert_int_equal(job->state, MM_JOB_COMPLETED);
	assert_int_equal(job->request_bytes, MIB(200));
	assert_string_equal(job->facts.job_name, "analysis");
	assert_string_equal(job->submission->script, "/home/alice/analysis.sh");
}

MONITOR_TEST(a_growing_job_is_saved_at_intervals_that_double)
{
	struct step *batch = start_job(.request_bytes = MIB(2000), .spec = "shared");

	/* By less than a tenth, which would be saved for `watch`. */
	set_need(batch->tasks[0], MIB(1500));
	grow(batch->tasks[0], MIB(1640), MIB(4));
	assert_in_range(count_calls("save"), 5, 6);
	assert_in_range(call_time_ms("save", 0), SECONDS(1), SECONDS(1) + 125);
	for (size_t i = 2; i < 4; i++)
		assert_int_equal(call_time_ms("save", i + 1) - call_time_ms("save", i),
				 2 * (call_time_ms("save", i) - call_time_ms("save", i - 1)));
}

MONITOR_TEST(a_job_with_no_new_peak_is_saved_more_rarely)
{
	start_saved_job(NULL);
	forget_calls();
	advance(SECONDS(60));
	assert_int_equal(count_calls("save"), 3);
	assert_false(stored_job()->complete);
}

MONITOR_TEST(a_finding_is_saved_within_a_second)
{
	struct step *batch = start_saved_job(NULL);

	advance(SECONDS(60));
	oom_kill(batch->tasks[0]);
	advance(SECONDS(1));
	assert_int_equal(stored_job()->oom_kills, 1);
}

MONITOR_TEST(a_full_disk_leaves_the_last_record_whole_and_the_user_is_told)
{
	struct step *batch = start_saved_job(NULL);

	shared->store_is_full = true;
	set_need(batch->tasks[0], MIB(120));

	assert_int_equal(finish_job()->peak.bytes, MIB(50));
	assert_false(stored_job()->complete);
	assert_contains(batch->printed, "peak 120 MiB");
	assert_contains(batch->printed, "No space left");
	assert_true(count_calls("syslog *No space left*") > 0);
}

MONITOR_TEST(a_save_that_failed_is_tried_again)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared");

	shared->store_is_full = true;
	set_need(batch->tasks[0], MIB(50));
	advance(1500);
	assert_int_equal(count_calls("failed save"), 1);
	shared->store_is_full = false;
	advance(SECONDS(2));
	assert_int_equal(stored_job()->peak.bytes, MIB(50));
}

MONITOR_TEST(while_the_store_hangs_the_job_is_still_watched)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared,warn=250M",
				       .allowed_percent = 150);

	shared->store_hangs = true;
	advance(SECONDS(10));
	set_need(batch->tasks[0], MIB(270));
	assert_limits(batch->job, MIB(300), MIB(300));
	advance(SECONDS(1));
	assert_string_not_equal(batch->printed, "");
	assert_int_equal(count_calls("save"), 0);
}

MONITOR_TEST(when_the_store_hangs_the_job_ends_with_its_summary_and_file_and_is_saved_later)
{
	struct step *batch = start_saved_job("late.json");

	shared->store_hangs = true;
	set_need(batch->tasks[0], MIB(120));
	assert_in_range(end_step(batch, 0), SECONDS(5), SECONDS(6) + 125);
	assert_contains(batch->printed, "peak 120 MiB");
	assert_contains(batch->printed, test_path("store").text);
	assert_contains(batch->printed, "mem-model report 7");
	assert_file_has_peak("late.json", MIB(120));
	assert_false(stored_job()->complete);

	shared->store_hangs = false;
	settle();
	assert_true(finish_job()->complete);
	assert_int_equal(stored_job()->peak.bytes, MIB(120));
}

MONITOR_TEST(steps_do_not_wait_for_a_store_that_is_known_to_hang)
{
	struct step *step;

	allocate_job(.request_bytes = MIB(200), .spec = "shared");
	shared->store_hangs = true;
	step = start_step(.role = MM_ROLE_OPEN_ENDED);
	advance(SECONDS(10));
	assert_int_equal(end_step(step, 0), 0);
}

MONITOR_TEST(the_monitor_exits_even_if_the_store_never_answers)
{
	start_job(.request_bytes = MIB(200), .spec = "shared");
	shared->store_hangs = true;
	end_job();
	advance(SECONDS(5500));
	assert_int_equal(process_count(), 0);
	assert_true(count_calls("syslog warning job 7: gave up saving the record*") > 0);
}

MONITOR_TEST(the_output_file_is_written_before_the_job_ends_and_not_earlier)
{
	struct step *batch = start_saved_job("%x-%j.json");

	assert_int_equal(access(test_path("analysis-7.json").text, F_OK), -1);
	assert_int_equal(end_step(batch, 0), 0);
	assert_file_has_peak("analysis-7.json", MIB(50));
}

MONITOR_TEST(the_output_file_of_a_step_is_written_when_that_step_ends)
{
	struct step *step;

	start_saved_job(NULL);
	step = start_step(.output = "step.json");
	set_need(step->tasks[0], MIB(30));
	end_step(step, 0);
	assert_file_has_peak("step.json", MIB(80));
}

MONITOR_TEST(an_output_file_that_cannot_be_written_is_reported_and_costs_no_record)
{
	struct step *batch = start_saved_job("missing/out.json");

	assert_true(finish_job()->complete);
	assert_contains(batch->printed, "missing/out.json");
}

MONITOR_TEST(with_two_seconds_for_each_operation_the_job_ends_in_time_and_is_stored_later)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared");

	shared->store_delay_ms = SECONDS(2);
	set_need(batch->tasks[0], MIB(50));
	advance(SECONDS(10));
	set_need(batch->tasks[0], MIB(70));
	assert_in_range(end_step(batch, 0), 0, SECONDS(6) + 125);
	assert_contains(batch->printed, "peak 70");
	assert_contains(batch->printed, "next time: --mem=110M\n");
	assert_contains(batch->printed, "mem-model report 7");
	assert_contains(shared->slurm.comment, "peak=73400320");
	assert_null(stored_job_or_null());

	assert_true(finish_job()->complete);
	assert_int_equal(stored_job()->peak.bytes, MIB(70));
	assert_int_equal(count_calls("sacct*"), 0);
	assert_false(is_pending());
}

MONITOR_TEST(a_record_that_was_not_saved_is_not_pointed_to)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared", .nodes = 2);

	shared->store_is_full = true;
	set_need(batch->tasks[0], MIB(50));
	end_step(batch, 0);
	assert_contains(batch->printed, "No space left");
	assert_null(strstr(batch->printed, "mem-model report"));
}
