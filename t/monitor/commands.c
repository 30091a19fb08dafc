/* Which command the monitor names, and when it looks. */
#include "harness/output.h"

#include "record/commands.h"
#include "report/details.h"

#include <inttypes.h>

#define SCAN "child opens /proc/*/stat"
#define FOLLOW "open /proc/*/status"

static void run_stage(struct cgroup *task, const char *program, uint64_t bytes, uint64_t time_ms)
{
	run_program(task, program);
	set_need(task, 0);
	set_need(task, bytes);
	advance(time_ms);
}

static struct cgroup *start_script(void)
{
	return start_job(.request_bytes = MIB(1000), .spec = "shared")->tasks[0];
}

MONITOR_TEST(the_output_names_the_heavy_stage_and_the_report_says_that_it_stands_alone)
{
	struct cgroup *task = start_script();
	struct mm_job_record *job;
	FILE *out;

	run_stage(task, "gzip", MIB(20), SECONDS(30));
	run_stage(task, "sort", MIB(600), SECONDS(10));
	run_stage(task, "xz", MIB(90), SECONDS(30));
	assert_short_output(3, "\n  peak at 30 s: sort 600 MiB; details: mem-model report 7\n");

	job = (struct mm_job_record *)stored_job();
	out = fmemopen(output, sizeof(output), "w");
	mm_report_heavy_stage(job, out);
	mm_report_commands(job, SIZE_MAX, out);
	fclose(out);
	assert_contains(output, "large: sort, for 10 s of 70 s; the rest needs about 90 MiB");
	assert_contains(output, "600 MiB         1      30 s      40 s  sort\n"
				"      90 MiB         1      40 s      70 s  xz\n");
}

static const char *report_of(const struct mm_job_record *job)
{
	FILE *out = fmemopen(output, sizeof(output), "w");

	mm_report_commands(job, SIZE_MAX, out);
	fclose(out);
	return output;
}

/* The task's process has `shared_mib`, and its four forks share the rest of the need evenly. */
static void run_workers(struct cgroup *task, uint64_t shared_mib, uint64_t each_mib)
{
	set_need(task, MIB(shared_mib + 4 * each_mib));
	cgroups_write();
	for (uint64_t i = 0; i <= 4; i++) {
		uint64_t pid = task->pid + 1000 * i;

		write_file(node_path(0, "/proc/%" PRIu64 "/status", pid),
			   "Name:\tfit\nRssAnon:\t%" PRIu64 " kB\n",
			   (shared_mib + (i > 0 ? each_mib : 0)) * 1024);
		if (i == 0)
			continue;
		write_file(node_path(0, "/proc/%" PRIu64 "/stat", pid),
			   "%" PRIu64 " (fit) S %" PRIu64 " 1 1 0 -1 64\n", pid, task->pid);
		append_file(cgroup_file(task, "cgroup.procs"), "%" PRIu64 "\n", pid);
	}
	advance(SECONDS(3));
}

MONITOR_TEST(the_report_says_what_half_of_the_workers_would_need)
{
	run_workers(start_script(), 400, 100);
	assert_contains(
		report_of(finish_job()),
		"fit: 400 MiB shared + 4 workers x 100 MiB; with 2 workers, about 600 MiB\n");
}

MONITOR_TEST(fewer_workers_do_not_lower_a_peak_that_the_parent_reaches_alone)
{
	struct cgroup *task = start_script();

	run_stage(task, "fit", MIB(850), SECONDS(3));
	run_workers(task, 400, 100);
	assert_contains(report_of(finish_job()), "about 850 MiB, which it also needs without them");
}

MONITOR_TEST(workers_that_ran_out_of_memory_give_a_lower_bound)
{
	struct cgroup *task = start_script();

	run_workers(task, 400, 100);
	oom_kill(task, .name = "fit", .unlogged = true);
	assert_contains(report_of(finish_job()),
			"with 2 workers, at least 600 MiB (as far as they had got");
}

MONITOR_TEST(every_command_that_holds_its_memory_for_a_second_is_measured)
{
	static const char *const names[] = { "a", "b", "c", "d", "e", "f", "g", "h", "i", "j" };
	struct cgroup *task = start_script();
	const struct mm_node_record *node;
	uint64_t seed = 1;

	/* Two in a row have the same size, so that only page faults show the change. */
	for (size_t i = 0; i < MM_COUNT(names); i++) {
		run_stage(task, names[i], MIB(500 - i / 2 * 100), SECONDS(1));
		if (i % 2)
			run_stage(task, "sh", 0, random_below(&seed, 900));
	}
	node = finish_job()->nodes;
	assert_int_equal(node->command_count, MM_COUNT(names));
	for (size_t i = 0; i < node->command_count; i++) {
		assert_string_equal(node->commands[i].name, names[i]);
		assert_int_equal(node->commands[i].peak_bytes, MIB(500 - i / 2 * 100));
	}
}

MONITOR_TEST(a_quiet_job_is_not_scanned_and_a_moving_one_about_once_a_second)
{
	struct cgroup *task = start_script();

	run_stage(task, "a", MIB(500), SECONDS(2));
	shared->logs_reads = true;
	advance(SECONDS(20));
	assert_int_equal(count_calls(SCAN) + count_calls(FOLLOW), 0);
	for (int i = 0; i < 100; i++)
		run_stage(task, "a", MIB(i % 2 ? 100 : 200), 100);
	assert_in_range(count_calls(FOLLOW), 10, 13);
	assert_true(count_calls(SCAN) <= 13);
}

MONITOR_TEST(a_job_of_one_process_is_followed_without_a_subprocess_until_it_settles)
{
	struct cgroup *task = start_script();

	run_stage(task, "a", MIB(100), SECONDS(2));
	shared->logs_reads = true;
	for (uint64_t mib = 110; mib <= 600; mib += 10) {
		set_need(task, MIB(mib));
		advance(100);
	}
	assert_int_equal(count_calls(SCAN), 0);
	advance(SECONDS(20));
	assert_int_equal(count_calls(SCAN), 1);
	assert_short_output(3, "a 600 MiB");
}

MONITOR_TEST(a_job_that_only_reuses_its_memory_is_scanned_ever_more_rarely)
{
	struct cgroup *task = start_script();

	run_stage(task, "a", MIB(100), SECONDS(2));
	shared->logs_reads = true;
	for (int i = 0; i < 60; i++)
		run_stage(task, "a", MIB(100), 500);
	assert_in_range(count_calls(SCAN), 4, 6);
}

MONITOR_TEST(a_spike_between_two_ticks_is_not_seen)
{
	struct cgroup *task = start_script();

	run_stage(task, "a", MIB(50), 2010);
	set_need(task, MIB(400));
	set_need(task, MIB(50));
	advance(SECONDS(2));
	assert_short_output(3, "peak at 2.0 s: 350 MiB not seen (probably brief), a 50 MiB");
	assert_null(mm_node_peak_command(stored_job()->nodes));
}

MONITOR_TEST(a_warned_job_names_the_command_without_a_further_line)
{
	run_stage(start_script(), "sort", MIB(950), SECONDS(3));
	assert_short_output(3, "on n1; peak at 0.0 s: sort 950 MiB\n");
}

MONITOR_TEST(a_replacement_monitor_keeps_the_commands)
{
	struct cgroup *task = start_script();

	run_stage(task, "sort", MIB(600), SECONDS(3));
	run_stage(task, "xz", MIB(90), SECONDS(3));
	monitor_kill(0);
	restart_monitor(0);
	assert_short_output(3, "sort 600 MiB");
}

MONITOR_TEST(commands_and_sums_that_are_due_together_read_each_process_once)
{
	struct cgroup *task = start_script();

	/* The first sums are due at 1 s. */
	advance(990);
	shared->logs_reads = true;
	run_stage(task, "sort", MIB(300), 100);
	assert_int_equal(count_calls(SCAN), 1);
	assert_int_equal(count_calls("child opens /proc/*/status"), 1);
	assert_int_equal(finish_job()->nodes->sums.resident_bytes, MIB(300));
}

MONITOR_TEST(a_user_with_thousands_of_groups_has_commands_too)
{
	struct cgroup *task = start_script();
	FILE *status;

	run_stage(task, "sort", MIB(100), 1);
	status = fopen(node_path(task->node, "/proc/%" PRIu64 "/status", task->pid).text, "w");
	fputs("Name:\tsort\nGroups:\t", status);
	for (int i = 0; i < 5000; i++)
		fprintf(status, "%d ", 1000000000 + i);
	fputs("\nVmRSS:\t102400 kB\nRssAnon:\t102400 kB\n", status);
	fclose(status);
	advance(SECONDS(3));
	assert_short_output(3, "sort 100 MiB");
}

MONITOR_TEST(a_scan_that_hangs_is_logged_once_and_the_commands_are_seen_again_later)
{
	struct cgroup *task = start_script();

	shared->proc_hangs = true;
	run_stage(task, "a", MIB(100), SECONDS(60));
	assert_int_equal(count_calls("syslog warning job 7: a scan for * timed out, *"), 1);
	assert_int_equal(count_calls("syslog warning *"), 1);
	shared->proc_hangs = false;
	run_stage(task, "sort", MIB(600), SECONDS(45));
	assert_short_output(3, "sort 600 MiB");
}
