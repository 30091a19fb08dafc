#include "records.h"

#include "report/details.h"
#include "report/summary.h"

#include <signal.h>

static char text[4096];

static const char *summary_of(struct mm_node_record record)
{
	struct mm_job_record job = mm_job_record_of(&record);
	FILE *out = fmemopen(text, sizeof(text), "w");

	mm_report_job(&job, MM_FOR_OUTPUT, out);
	fclose(out);
	return text;
}

static struct mm_node_record healthy(void)
{
	return as_lead(node_record("n1", 1000, MIB(1536)), 1, 0);
}

TEST(a_healthy_job_gets_three_lines)
{
	struct mm_node_record record = healthy();

	record.peak.parts = (struct mm_parts){ .private_bytes = MIB(1124),
					       .shared_bytes = MIB(400),
					       .kernel_bytes = MIB(12) };
	record.peak.cache_bytes = MIB(2150);
	assert_string_equal(summary_of(record),
			    "job 4182 peak 1.5 GiB of 4.0 GiB requested (38%) on n1\n"
			    "  private 1.1 GiB, shared memory 400 MiB, kernel 12 MiB; 2.1 GiB of "
			    "page cache not counted\n"
			    "  next time: --mem=1800M\n");
}

TEST(a_partial_view_says_so_and_keeps_the_request)
{
	struct mm_node_record record = healthy();

	record.job.node_count = 20;
	assert_contains(summary_of(record), "on n1 (1 of 20 nodes)\n");
	assert_contains(text, "next time: at least --mem=4G (not every node has reported; ");
	record.failed = true;
	assert_contains(summary_of(record), "next time: at least --mem=4G (no less than this time");
}

TEST(the_range_shows_only_when_it_matters)
{
	struct mm_node_record record = healthy();

	record.peak.range_bytes[1] = MIB(3072);
	assert_null(strstr(summary_of(record), "between"));
	record.peak.likely_bytes[1] = MIB(2048);
	assert_contains(summary_of(record), "between 1.5 GiB and 3.0 GiB");
	assert_contains(text, "--mem=2400M");
}

TEST(a_kill_under_the_users_own_max_names_it)
{
	struct mm_node_record record = healthy();

	record.ran_out = true;
	record.oom_kills = 2;
	assert_contains(summary_of(record), "out of memory: 2 processes were killed");
	assert_contains(text, "next time: --mem=6200M\n");
	record.limits.max_bytes = MIB(1536);
	assert_contains(summary_of(record), "raise max, or whatever else held it to 1.5 GiB");
	record.limits.max_bytes = MM_UNLIMITED;
	assert_null(strstr(summary_of(record), "raise max"));
}

TEST(a_kill_at_a_steps_own_limit_names_the_step)
{
	struct mm_step_record step = {
		.step = "3", .limit_max_bytes = MIB(1024), .peak_bytes = MIB(1023), .oom_kills = 1
	};
	struct mm_node_record record = healthy();

	record.ran_out = true;
	record.steps = &step;
	record.step_count = 1;
	assert_contains(summary_of(record), "max of step 3, which held it to 1.0 GiB");
	step.peak_bytes = MIB(100);
	assert_null(strstr(summary_of(record), "step 3"));
}

TEST(a_running_job_is_dated_and_gets_no_advice)
{
	struct mm_node_record record = healthy();

	record.end_time = MM_UNKNOWN;
	record.settled = false;
	assert_contains(summary_of(record), "job 4182 so far: peak");
	assert_contains(text, "still running on n1");
	assert_null(strstr(text, "next time"));
}

TEST(a_job_is_advised_in_the_form_that_it_used)
{
	struct mm_node_record record = healthy();

	record.request_per_cpu_bytes = MIB(256);
	assert_contains(summary_of(record), "next time: --mem-per-cpu=113M\n");
	record.request_per_gpu_bytes = MIB(2048);
	assert_contains(summary_of(record), "next time: --mem-per-gpu=900M\n");
}

static void assert_keeps_request(struct mm_ending ending, const char *words)
{
	struct mm_node_record record = healthy();

	record.failed = !*ending.step;
	record.ending = ending;
	assert_contains(summary_of(record), "next time: --mem=4G (no less than this time: ");
	assert_contains(text, words);
}

TEST(a_run_that_did_not_finish_says_why_and_keeps_its_request)
{
	struct mm_ending ending = MM_NO_ENDING;

	ending.exit_status = 135;
	assert_keeps_request(ending, "it failed with exit status 135, which usually means SIGBUS)");
	ending.exit_status = 1;
	ending.address_limit_bytes = MIB(293);
	assert_keeps_request(ending,
			     "status 1, under an address-space limit (ulimit -v) of 293 MiB");
	ending = MM_NO_ENDING;
	ending.signal = SIGSEGV;
	assert_keeps_request(ending, "it was killed by SIGSEGV)");
	MM_COPY(ending.step, "2");
	assert_keeps_request(ending, "step 2 was killed by SIGSEGV)");
	MM_COPY(ending.stopped_by, MM_TIMEOUT);
	assert_keeps_request(ending, "it hit its time limit)");
}

TEST(files_are_named_when_they_set_the_figure)
{
	struct mm_node_record record = healthy();

	record.reused_file_bytes = MIB(20);
	assert_contains(summary_of(record), "next time: --mem=1800M\n");
	record.reused_file_bytes = MIB(1000);
	assert_contains(summary_of(record), "--mem=2800M (with room for 1000 MiB of files that it");
	record.reused_file_bytes = 0;
	record.unexplained_read_bytes = 6 * MM_GIB;
	assert_contains(summary_of(record),
			"--mem=1800M (it read 6.0 GiB that was already in memory");
}

TEST(a_member_is_named_as_sbatch_would)
{
	struct mm_node_record record = healthy();

	record.job.array_job_id = 4180;
	record.job.array_task_id = 7;
	assert_contains(summary_of(record), "(38%) on n1 (array member 4180_7)\n");
}

TEST(a_job_with_no_request_gets_no_percentage)
{
	struct mm_node_record record = healthy();

	record.request_bytes = MM_UNKNOWN;
	assert_contains(summary_of(record), "job 4182 peak 1.5 GiB on n1\n");
}

TEST(details_stop_at_the_limit_and_count_the_rest)
{
	struct mm_step_record step = { .step = "0", .peak_bytes = MIB(30) };
	struct mm_task_record tasks[] = { { .step = "0", .peak_bytes = MM_UNKNOWN },
					  { .step = "0", .rank = 1 },
					  { .step = "0", .rank = 2 } };
	struct mm_node_record record = healthy();
	struct mm_job_record job = mm_job_record_of(&record);
	FILE *out = fmemopen(text, sizeof(text), "w");

	record.steps = &step;
	record.step_count = 1;
	record.tasks = tasks;
	record.task_count = MM_COUNT(tasks);
	mm_report_details(&job, 3, out);
	fclose(out);
	assert_string_equal(text,
			    "  node n1: peak 1.5 GiB, memory.high 4.0 GiB, memory.max 4.0 GiB\n"
			    "    step 0: peak 30 MiB\n"
			    "      task 0: peak unknown (no cgroup of its own)\n"
			    "  and 2 more lines: see mem-model report 4182\n");
}

RUN_TESTS(cmocka_unit_test(a_healthy_job_gets_three_lines),
	  cmocka_unit_test(a_partial_view_says_so_and_keeps_the_request),
	  cmocka_unit_test(the_range_shows_only_when_it_matters),
	  cmocka_unit_test(a_kill_under_the_users_own_max_names_it),
	  cmocka_unit_test(a_kill_at_a_steps_own_limit_names_the_step),
	  cmocka_unit_test(a_running_job_is_dated_and_gets_no_advice),
	  cmocka_unit_test(a_job_is_advised_in_the_form_that_it_used),
	  cmocka_unit_test(a_run_that_did_not_finish_says_why_and_keeps_its_request),
	  cmocka_unit_test(files_are_named_when_they_set_the_figure),
	  cmocka_unit_test(a_member_is_named_as_sbatch_would),
	  cmocka_unit_test(a_job_with_no_request_gets_no_percentage),
	  cmocka_unit_test(details_stop_at_the_limit_and_count_the_rest))
