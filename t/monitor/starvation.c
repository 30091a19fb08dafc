/* A job that is short of page cache, and jobs that only look so. */
#include "harness/harness.h"

#include <inttypes.h>

/* With room for 50 MiB of cache. */
static struct step *start_tight_job(const char *spec)
{
	struct step *batch = start_job(.request_bytes = MIB(100), .spec = spec);

	set_need(batch->tasks[0], MIB(50));
	advance(SECONDS(1));
	return batch;
}

static void map_file(const struct cgroup *task, uint64_t bytes)
{
	write_file(node_path(task->node, "/proc/%" PRIu64 "/maps", task->pid),
		   "10000000-%" PRIx64 " r--s 00000000 fe:01 1234    /data/database\n",
		   0x10000000 + bytes);
}

MONITOR_TEST(a_job_that_rereads_what_does_not_fit_is_told_once_and_advised_upwards)
{
	struct step *batch = start_tight_job("shared");
	const struct mm_job_record *job;

	read_files(batch->tasks[0], MIB(80), MIB(100));
	reread_files(batch->tasks[0], MIB(700), MIB(100));
	assert_string_not_equal(batch->printed, "");

	job = finish_job();
	assert_string_equal(finding_kinds(job), "cache-starved");
	assert_string_equal(finding_of(job, MM_CACHE_STARVED, 0)->limit, "job");
	assert_int_equal(times_printed(batch, finding_of(job, MM_CACHE_STARVED, 0)), 1);
	assert_in_range(job->nodes[0].files_bytes, MIB(78), MIB(82));
	assert_in_range(job->advice.bytes, MIB(130), MIB(200));
}

MONITOR_TEST(its_second_run_is_told_too_though_every_read_counts_as_a_refault)
{
	struct step *batch = start_tight_job("shared");

	map_file(batch->tasks[0], MIB(80));
	reread_files(batch->tasks[0], MIB(800), MIB(100));
	assert_string_equal(finding_kinds(finish_job()), "cache-starved");
	assert_int_equal(stored_job()->nodes[0].files_bytes, MIB(80));
}

MONITOR_TEST(a_step_that_is_starved_by_its_own_limit_is_named)
{
	const struct mm_finding *starved;
	struct step *step;

	start_job(.request_bytes = MIB(1000), .spec = "shared");
	step = start_step(.request_bytes = MIB(100));
	set_need(step->tasks[0], MIB(50));
	read_files(step->tasks[0], MIB(80), MIB(100));
	reread_files(step->tasks[0], MIB(600), MIB(100));

	starved = finding_of(finish_job(), MM_CACHE_STARVED, 0);
	assert_string_equal(starved->limit, "step");
	assert_int_equal(starved->limit_bytes, MIB(100));
}

MONITOR_TEST(one_pass_over_a_large_file_is_no_starvation)
{
	read_files(start_tight_job("shared")->tasks[0], MIB(600), MIB(100));
	assert_string_equal(finding_kinds(finish_job()), "");
	assert_false(stored_job()->rereads);
}

MONITOR_TEST(nor_is_one_pass_over_pages_that_an_earlier_job_had)
{
	struct step *batch = start_tight_job("shared");

	map_file(batch->tasks[0], MIB(600));
	reread_files(batch->tasks[0], MIB(600), MIB(100));
	assert_string_equal(finding_kinds(finish_job()), "");
	assert_true(stored_job()->rereads);
}

MONITOR_TEST(the_verdict_does_not_change_after_the_summary)
{
	struct step *batch = start_tight_job("shared");
	struct cgroup *straggler = create_task(batch->job, 1);

	end_step(batch, 0);
	set_need(straggler, MIB(50));
	read_files(straggler, MIB(80), MIB(100));
	reread_files(straggler, MIB(700), MIB(100));
	assert_string_equal(finding_kinds(finish_job()), "");
}
