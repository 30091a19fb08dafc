/* Steady growth is found, and nothing else is taken for it. */
#include "harness/harness.h"

static struct cgroup *start_script(uint64_t request_bytes)
{
	return start_job(.request_bytes = request_bytes, .spec = "shared")->tasks[0];
}

static void assert_rate(const struct mm_finding *finding, uint64_t bytes_per_second)
{
	assert_in_range(finding->bytes_per_hour / 3600, bytes_per_second / 100 * 95,
			bytes_per_second / 100 * 105);
}

MONITOR_TEST(the_rank_that_leaks_is_named_with_its_rate_at_the_warning_and_at_the_kill)
{
	struct step *batch = start_job(.request_bytes = MIB(250), .spec = "shared");
	struct step *step = start_step(.tasks = 4);
	const struct mm_finding *growth;
	const struct mm_job_record *job;

	for (size_t i = 0; i < 4; i++)
		set_need(step->tasks[i], MIB(10));
	advance(SECONDS(2));
	grow(step->tasks[1], MIB(219), MIB(20));
	oom_kill(step->tasks[1]);
	advance(SECONDS(1));

	job = finish_job();
	assert_string_equal(finding_kinds(job), "near-limit oom growth imbalance");
	assert_rate(finding_of(job, MM_NEAR_LIMIT, 0), MIB(20));
	growth = finding_of(job, MM_GROWTH, 0);
	assert_string_equal(growth->step, "0");
	assert_int_equal(growth->rank, 1);
	assert_rate(growth, MIB(20));
	assert_int_equal(growth->private_bytes, growth->bytes);
	assert_int_equal(times_printed(batch, finding_of(job, MM_OOM, 0)), 1);
}

MONITOR_TEST(a_leak_is_found_at_a_clean_end_and_not_printed_before)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared");
	const struct mm_job_record *job;

	grow(batch->tasks[0], MIB(150), MIB(10));
	assert_string_equal(batch->printed, "");

	job = finish_job();
	assert_string_equal(finding_kinds(job), "growth");
	assert_rate(finding_of(job, MM_GROWTH, 0), MIB(10));
}

MONITOR_TEST(a_vector_that_doubles_is_growth_despite_its_spikes)
{
	struct cgroup *task = start_script(MIB(300));
	const struct mm_job_record *job;

	for (uint64_t mib = 1; mib <= 128; mib++) {
		set_need(task, MIB(80 + mib));
		advance(100);
		if ((mib & (mib - 1)) == 0) {
			set_need(task, MIB(mm_min(80 + 2 * mib, 300)));
			advance(300);
		}
	}
	oom_kill(task);
	advance(SECONDS(1));
	job = finish_job();
	assert_in_range(finding_of(job, MM_GROWTH, 0)->bytes_per_hour / 3600, MIB(8), MIB(11));
}

MONITOR_TEST(so_is_a_leak_that_crawls_from_its_warning_to_its_kill)
{
	struct cgroup *task = start_script(MIB(400));

	grow(task, MIB(370), MIB(15));
	advance(SECONDS(15));
	set_need(task, MIB(399));
	advance(SECONDS(15));
	oom_kill(task);
	advance(SECONDS(1));
	assert_rate(finding_of(finish_job(), MM_GROWTH, 0), MIB(15));
}

MONITOR_TEST(a_short_rise_is_not_called_a_leak_but_the_profile_is_suggested)
{
	grow(start_script(MIB(400)), MIB(150), MIB(10));
	assert_string_equal(strstr(finding_of(finish_job(), MM_GROWTH, 0)->text, "MiB/s"),
			    "MiB/s; add profile=heap to see why");
}

MONITOR_TEST(a_long_rise_is_called_one)
{
	grow(start_script(MIB(400)), MIB(300), MIB(3));
	assert_contains(finding_of(finish_job(), MM_GROWTH, 0)->text, "a leak");
}

MONITOR_TEST(growth_in_shared_memory_is_recorded_as_such)
{
	struct cgroup *task = start_script(MIB(400));
	const struct mm_finding *growth;

	for (uint64_t mib = 1; mib <= 130; mib++) {
		set_shared_memory(task, MIB(mib));
		advance(100);
	}
	set_shared_memory(task, 0);

	growth = finding_of(finish_job(), MM_GROWTH, 0);
	assert_in_range(growth->shared_bytes, MIB(120), MIB(130));
	assert_int_equal(growth->private_bytes, 0);
}

MONITOR_TEST(a_short_leak_late_in_a_long_job_is_found_at_the_kill)
{
	struct cgroup *task = start_script(MIB(200));

	set_need(task, MIB(40));
	advance(SECONDS(300));
	grow(task, MIB(199), MIB(20));
	oom_kill(task);
	assert_rate(finding_of(finish_job(), MM_GROWTH, 0), MIB(20));
}

static const char *findings_after_rise_and(const char *program, uint64_t bytes, uint64_t time_ms)
{
	struct cgroup *task = start_script(MIB(400));

	grow(task, MIB(200), MIB(10));
	run_program(task, program);
	set_need(task, bytes);
	advance(time_ms);
	return finding_kinds(finish_job());
}

MONITOR_TEST(a_leak_is_found_although_the_script_goes_on_to_another_program)
{
	assert_string_equal(findings_after_rise_and("gzip", MIB(10), SECONDS(20)), "growth");
}

MONITOR_TEST(a_program_that_frees_what_it_loaded_and_goes_on_has_no_finding)
{
	assert_string_equal(findings_after_rise_and("solver", MIB(10), SECONDS(20)), "");
}

MONITOR_TEST(a_rise_in_a_short_stage_of_a_long_script_has_no_finding)
{
	assert_string_equal(findings_after_rise_and("gzip", MIB(10), SECONDS(60)), "");
}

MONITOR_TEST(ranks_that_fill_their_buffers_have_no_finding)
{
	struct step *step;

	start_script(MIB(900));
	step = start_step(.tasks = 4);
	for (uint64_t mib = 1; mib <= 150; mib++) {
		for (size_t i = 0; i < 4; i++) {
			step->tasks[i]->allocated_bytes = MIB(200);
			set_need(step->tasks[i], MIB(mib));
		}
		advance(100);
	}
	assert_string_equal(finding_kinds(finish_job()), "");
}

MONITOR_TEST(a_leak_after_a_buffer_has_been_filled_is_found)
{
	struct cgroup *task = start_script(MIB(400));

	task->allocated_bytes = MIB(200);
	grow(task, MIB(200), MIB(40));
	grow(task, MIB(350), MIB(10));
	assert_rate(finding_of(finish_job(), MM_GROWTH, 0), MIB(10));
}

MONITOR_TEST(a_steady_job_has_no_finding)
{
	set_need(start_script(MIB(200)), MIB(100));
	advance(SECONDS(30));
	assert_string_equal(finding_kinds(finish_job()), "");
}

MONITOR_TEST(a_sawtooth_has_no_finding)
{
	struct cgroup *task = start_script(MIB(200));

	for (int i = 0; i < 8; i++) {
		set_need(task, 0);
		grow(task, MIB(80), MIB(40));
	}
	assert_string_equal(finding_kinds(finish_job()), "");
}

MONITOR_TEST(a_ramp_that_levels_off_has_no_finding)
{
	grow(start_script(MIB(200)), MIB(150), MIB(10));
	advance(SECONDS(7));
	assert_string_equal(finding_kinds(finish_job()), "");
}

MONITOR_TEST(a_rush_to_the_limit_is_a_kill_and_no_growth)
{
	struct cgroup *task = start_script(MIB(200));
	const struct mm_job_record *job;

	advance(SECONDS(10));
	grow(task, MIB(199), MIB(100));
	oom_kill(task);

	job = finish_job();
	assert_string_equal(finding_kinds(job), "near-limit oom");
	assert_int_equal(finding_of(job, MM_NEAR_LIMIT, 0)->bytes_per_hour, MM_UNKNOWN);
}

MONITOR_TEST(the_rank_that_is_first_to_touch_shared_memory_has_no_finding)
{
	struct step *step;

	start_script(MIB(200));
	step = start_step(.tasks = 4);
	for (size_t i = 0; i < 4; i++)
		set_need(step->tasks[i], MIB(5));
	set_shared_memory(step->tasks[0], MIB(120));
	advance(SECONDS(12));
	set_shared_memory(step->tasks[0], 0);
	assert_string_equal(finding_kinds(finish_job()), "");
}

MONITOR_TEST(page_cache_that_fills_steadily_is_no_growth)
{
	struct cgroup *task = start_script(MIB(400));

	set_need(task, MIB(20));
	read_files(task, MIB(120), MIB(10));
	assert_string_equal(finding_kinds(finish_job()), "");
}
