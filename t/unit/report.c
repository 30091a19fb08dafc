#include "records.h"

#include "report/details.h"
#include "report/summary.h"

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
	assert_contains(summary_of(record), "next time: no advice (not every node has reported; ");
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

TEST(a_job_that_asked_by_cpu_is_advised_so_too)
{
	struct mm_node_record record = healthy();

	record.request_per_cpu_bytes = MIB(256);
	assert_contains(summary_of(record), "next time: --mem=1800M; or --mem-per-cpu=113M\n");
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
	  cmocka_unit_test(a_job_that_asked_by_cpu_is_advised_so_too),
	  cmocka_unit_test(a_job_with_no_request_gets_no_percentage),
	  cmocka_unit_test(details_stop_at_the_limit_and_count_the_rest))
