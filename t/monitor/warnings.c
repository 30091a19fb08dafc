/* Warnings before a limit is reached. */
#include "harness/harness.h"

MONITOR_TEST(a_job_is_warned_once_at_nine_tenths_of_its_limit)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared");
	const struct mm_finding *warning;
	const struct mm_job_record *job;

	set_need(batch->tasks[0], MIB(179));
	advance(SECONDS(2));
	assert_string_equal(batch->printed, "");
	for (int i = 0; i < 3; i++) {
		set_need(batch->tasks[0], MIB(181));
		advance(SECONDS(1));
		set_need(batch->tasks[0], MIB(170));
		advance(SECONDS(1));
	}
	assert_in_range(call_time_ms("print batch", 0), SECONDS(2), SECONDS(2) + 125);

	job = finish_job();
	assert_string_equal(finding_kinds(job), "near-limit");
	warning = finding_of(job, MM_NEAR_LIMIT, 0);
	assert_string_equal(warning->limit, "job");
	assert_string_equal(warning->node, "n1");
	assert_int_equal(warning->limit_bytes, MIB(200));
	assert_int_equal(warning->bytes, MIB(181));
	assert_true(warning->printed);
	assert_int_equal(times_printed(batch, warning), 1);
}

/* Three times up to `bytes`, and down to a third of that. */
static void saw(struct cgroup *task, uint64_t bytes)
{
	for (int i = 0; i < 3; i++) {
		set_need(task, bytes);
		advance(SECONDS(3));
		set_need(task, bytes / 3);
		advance(SECONDS(3));
	}
}

MONITOR_TEST(a_job_that_frees_its_memory_at_the_signal_gets_another_each_time)
{
	struct step *batch = start_job(.request_bytes = MIB(300), .spec = "shared,signal=B:USR1");

	saw(batch->tasks[0], MIB(280));
	assert_string_equal(finding_kinds(finish_job()), "near-limit near-limit near-limit");
	assert_int_equal(count_calls("scancel --signal USR1 --batch 7"), 3);
}

MONITOR_TEST(so_does_a_step_at_its_own_limit)
{
	start_job(.request_bytes = MIB(900), .spec = "shared,signal=USR1");
	saw(start_step(.request_bytes = MIB(300))->tasks[0], MIB(280));
	assert_int_equal(count_calls("scancel --signal USR1 7.0"), 3);
}

MONITOR_TEST(and_a_task_at_its_own)
{
	start_job(.request_bytes = MIB(600), .spec = "per-task,signal=USR1");
	saw(start_step(.tasks = 2)->tasks[1], MIB(280));
	assert_int_equal(count_calls("scancel --signal USR1 7.0"), 3);
}

MONITOR_TEST(the_second_signal_is_sent_once_from_whichever_node_runs_away)
{
	struct step *steps[2];

	start_job(.request_bytes = MIB(300), .spec = "shared,signal=USR1", .nodes = 2);
	for (size_t node = 0; node < 2; node++)
		steps[node] = start_step(.node = node);
	advance(SECONDS(3));
	for (size_t node = 0; node < 2; node++) {
		set_need(steps[node]->tasks[0], MIB(280));
		advance(SECONDS(2));
	}
	assert_int_equal(count_calls("scancel *"), 1);
	for (size_t node = 0; node < 2; node++)
		set_need(steps[node]->tasks[0], MIB(50));
	advance(SECONDS(2));
	for (size_t node = 2; node-- > 0;) {
		set_need(steps[node]->tasks[0], MIB(280));
		advance(SECONDS(2));
		assert_int_equal(count_calls("scancel *"), 2);
	}
}

MONITOR_TEST(without_a_signal_a_need_that_saws_is_warned_of_twice)
{
	saw(start_job(.request_bytes = MIB(300), .spec = "shared")->tasks[0], MIB(280));
	assert_string_equal(finding_kinds(finish_job()), "near-limit near-limit");
}

MONITOR_TEST(warn_off_gives_no_warning)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared,warn=off");

	set_need(batch->tasks[0], MIB(195));
	advance(SECONDS(3));
	assert_string_equal(batch->printed, "");
	assert_string_equal(finding_kinds(finish_job()), "");
}

MONITOR_TEST(a_percentage_is_of_the_hard_limit_even_above_the_request)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared,warn=50%",
				       .allowed_percent = 150);
	const struct mm_finding *warning;

	set_need(batch->tasks[0], MIB(149));
	advance(SECONDS(1));
	assert_string_equal(batch->printed, "");
	set_need(batch->tasks[0], MIB(151));
	advance(SECONDS(1));

	warning = finding_of(finish_job(), MM_NEAR_LIMIT, 0);
	assert_int_equal(warning->bytes, MIB(151));
	assert_int_equal(warning->limit_bytes, MIB(300));
}

MONITOR_TEST(a_size_is_the_need_at_which_to_warn_and_the_largest_process_is_named)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared,warn=100M");

	set_need(batch->tasks[0], MIB(99));
	advance(SECONDS(1));
	assert_string_equal(batch->printed, "");
	set_need(batch->tasks[0], MIB(101));
	advance(SECONDS(2));

	assert_int_equal(stored_job()->state, MM_JOB_RUNNING);
	assert_contains(finding_of(stored_job(), MM_NEAR_LIMIT, 0)->details, "solver");
}

MONITOR_TEST(page_cache_up_to_the_limit_gives_no_warning)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared");
	const struct mm_job_record *job;

	set_need(batch->tasks[0], MIB(50));
	read_files(batch->tasks[0], MIB(400), MIB(200));
	assert_int_equal(batch->job->total[USAGE], MIB(200));

	job = finish_job();
	assert_string_equal(finding_kinds(job), "");
	assert_in_range(job->peak.bytes, MIB(50), MIB(55));
}

MONITOR_TEST(a_job_with_no_limit_is_not_warned_unless_it_asks)
{
	struct step *batch =
		start_job(.request_bytes = MIB(200), .spec = "observe", .unconstrained = true);

	set_need(batch->tasks[0], MIB(500));
	advance(SECONDS(1));
	assert_string_equal(finding_kinds(finish_job()), "");
}

MONITOR_TEST(a_step_is_warned_of_its_own_limit_in_the_output_of_the_job)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared");
	struct step *step = start_step(.request_bytes = MIB(100));
	const struct mm_finding *warning;

	set_need(step->tasks[0], MIB(93));
	advance(SECONDS(2));

	warning = finding_of(stored_job(), MM_NEAR_LIMIT, 0);
	assert_string_equal(warning->limit, "step");
	assert_string_equal(warning->step, "0");
	assert_int_equal(warning->limit_bytes, MIB(100));
	assert_int_equal(times_printed(batch, warning), 1);
	assert_string_equal(step->printed, "");
}

MONITOR_TEST(a_step_with_the_option_is_warned_in_a_job_without_it)
{
	const struct mm_finding *warning;
	struct step *step;

	allocate_job(.request_bytes = MIB(400));
	step = start_step(.request_bytes = MIB(100), .spec = "observe", .role = MM_ROLE_STEP_ONLY);
	set_need(step->tasks[0], MIB(93));
	advance(SECONDS(1));

	warning = finding_of(finish_job(), MM_NEAR_LIMIT, 0);
	assert_int_equal(warning->limit_bytes, MIB(100));
	assert_int_equal(times_printed(step, warning), 1);
}

MONITOR_TEST(a_step_that_shares_the_limit_of_its_job_is_not_warned_as_well)
{
	start_job(.request_bytes = MIB(200), .spec = "shared");
	set_need(start_step()->tasks[0], MIB(190));
	advance(SECONDS(2));
	assert_string_equal(finding_kinds(finish_job()), "near-limit");
}

MONITOR_TEST(the_task_that_nears_its_own_limit_is_named_though_it_lay_still_before)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "per-task");
	struct step *step = start_step(.tasks = 4);
	const struct mm_finding *warning;

	for (size_t i = 0; i < 4; i++)
		set_need(step->tasks[i], MIB(60));
	advance(SECONDS(10));
	set_need(step->tasks[2], MIB(93));
	advance(1125);
	assert_string_not_equal(batch->printed, "");

	warning = finding_of(finish_job(), MM_NEAR_LIMIT, 0);
	assert_string_equal(warning->limit, "task");
	assert_int_equal(warning->rank, 2);
	assert_int_equal(warning->limit_bytes, MIB(100));
	assert_int_equal(times_printed(batch, warning), 1);
}

MONITOR_TEST(the_warnings_of_many_steps_leave_room_for_that_of_the_job)
{
	static const char *const names[] = { "0", "1", "2", "3", "4", "5" };
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared");
	const struct mm_job_record *job;

	for (size_t i = 0; i < MM_COUNT(names); i++) {
		struct step *step = start_step(.name = names[i], .request_bytes = MIB(100));

		set_need(step->tasks[0], MIB(93));
		advance(250);
		end_step(step, 0);
	}
	set_need(batch->tasks[0], MIB(370));
	advance(SECONDS(1));

	job = finish_job();
	assert_string_equal(finding_kinds(job), "near-limit near-limit near-limit near-limit");
	assert_string_equal(finding_of(job, MM_NEAR_LIMIT, 3)->limit, "job");
	assert_int_equal(count_calls("syslog info job 7: not printed or recorded*"), 1);
}
