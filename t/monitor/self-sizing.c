/* Programs that take their size from the request, and jobs that have failed with less. */
#include "harness/output.h"

#include "../unit/records.h"
#include "sizing/history.h"

#include <inttypes.h>
#include <sys/fanotify.h>
#include <unistd.h>

#define EXIT_1 (1 << 8)

/* The words of the command are separated by spaces. */
static void run_command(struct cgroup *task, const char *program, const char *command,
			uint64_t bytes)
{
	FILE *file;

	run_program(task, program);
	file = fopen(node_path(task->node, "/proc/%" PRIu64 "/cmdline", task->pid).text, "w");
	for (const char *at = command; at <= command + strlen(command); at++)
		fputc(*at == ' ' ? '\0' : *at, file);
	fclose(file);
	set_need(task, bytes);
	advance(SECONDS(3));
}

static void read_limit(uint64_t pid)
{
	const struct fanotify_event_metadata event = { .fd = FAN_NOFD, .pid = (pid_t)pid };
	FILE *events = fopen(node_path(0, "/dev/fanotify").text, "a");

	assert_int_equal(fwrite(&event, sizeof(event), 1, events), 1);
	fclose(events);
}

static struct step *start_watched(uint64_t request_bytes, const char *spec)
{
	allocate_job(.request_bytes = request_bytes, .spec = spec);
	write_file(node_path(0, "/dev/fanotify"), "%s", "");
	return start_step(.name = "batch");
}

MONITOR_TEST(a_jvm_with_no_heap_size_keeps_its_request_and_is_offered_a_pair)
{
	run_command(start_watched(MIB(1600), "shared")->tasks[0], "java",
		    "java -cp lib Main -Xmx1g", MIB(300));
	assert_short_output(3, "next time: --mem=1600M (Java's heap follows the request; or use "
			       "--mem=600M with java -Xmx450m)");
	assert_int_equal(count_calls("syslog info job 7: 'java Main' sizes itself (*-Xmx)*"), 1);
}

MONITOR_TEST(one_with_a_heap_size_is_advised_by_its_peak_though_it_reads_the_limit)
{
	struct cgroup *task = start_watched(MIB(1600), "shared")->tasks[0];

	read_limit(task->pid);
	run_command(task, "java", "java -Xmx450m Main", MIB(300));
	assert_short_output(3, "next time: --mem=350M\n");
}

MONITOR_TEST(a_jvm_that_fails_far_under_the_limit_is_told_of_its_own)
{
	struct step *batch = start_watched(MIB(1600), "shared");

	run_command(batch->tasks[0], "java", "java -Xmx100m Main", MIB(140));
	end_step(batch, EXIT_1);
	assert_contains(batch->printed,
			"--mem=1600M (not lowered, since it failed with exit status 1); --mem was "
			"not reached, but Java has its own limit");
}

MONITOR_TEST(any_other_process_that_reads_the_limit_keeps_the_request)
{
	struct cgroup *task = start_watched(MIB(1600), "shared")->tasks[0];

	run_command(task, "dotnet", "dotnet tool.dll", MIB(100));
	read_limit(task->pid);
	run_command(task, "dotnet", "dotnet tool.dll", MIB(300));
	assert_short_output(3, "--mem=1600M ('dotnet' reads its memory limit; --mem=350M fits if");
}

MONITOR_TEST(one_outside_the_job_does_not)
{
	struct cgroup *task = start_watched(MIB(1600), "shared")->tasks[0];

	read_limit(task->pid + 100);
	run_command(task, "solver", "solver", MIB(300));
	assert_short_output(3, "next time: --mem=350M\n");
}

MONITOR_TEST(a_task_is_watched_only_if_it_has_a_limit_and_only_while_it_runs)
{
	start_watched(MIB(1600), "shared");
	end_step(start_step(.name = "0", .tasks = 2), 0);
	assert_int_equal(count_calls("watch */task_*"), 0);
	end_step(start_step(.name = "1", .tasks = 2, .spec = "per-task"), 0);
	assert_int_equal(count_calls("watch */step_1/user/task_[01]/memory.max"), 2);
	assert_int_equal(count_calls("unwatch */step_1/user/task_[01]/memory.max"), 2);
	assert_int_equal(count_calls("unwatch */step_[01]/user/memory.max"), 2);
}

MONITOR_TEST(the_script_of_an_interpreter_is_searched_and_its_arguments_are_not_kept)
{
	struct cgroup *task = start_watched(MIB(1600), "shared")->tasks[0];

	write_file(node_path(0, "/proc/%" PRIu64 "/cwd/src/pool.py", task->pid),
		   "import os\nlimit = os.environ['SLURM_MEM_PER_NODE']\n");
	run_command(task, "python3", "python3 -u src/pool.py --token secret", MIB(300));
	assert_short_output(3, "--mem=1600M ('python3 pool.py' reads its request; --mem=350M fits");
	assert_string_equal(stored_job()->nodes->sizer.command, "python3 pool.py");
}

/* An earlier run of the same script, with a peak of 300 MiB at most. */
static void remember(uint64_t request_bytes, enum mm_job_state state)
{
	static struct mm_submission submission = { .script = "/home/alice/analysis.sh",
						   .tasks_per_node = 1,
						   .retry = MM_NO_RETRY_FACTS };
	static uint64_t id = 100;
	struct mm_node_record record = as_lead(
		node_record("n9", FIRST_TIME - 900 + id, mm_min(request_bytes, MIB(300))), 1, 0);
	struct mm_store store = { .open_to_all = true };
	struct mm_job_record job;

	MM_COPY(store.path, test_path("store").text);
	MM_COPY(record.job.cluster, "demo");
	MM_COPY(record.job.job_name, "analysis");
	record.job.uid = getuid();
	record.job.job_id = id++;
	record.request_bytes = request_bytes;
	record.failed = state != MM_JOB_COMPLETED;
	record.ran_out = state == MM_JOB_KILLED;
	record.submission = &submission;
	job = mm_job_record_of(&record);
	mm_history_add(&store, &job, MM_LOG_ONLY);
}

MONITOR_TEST(a_job_that_fails_with_less_is_given_the_last_request_that_worked)
{
	struct step *batch;

	remember(MIB(1600), MM_JOB_COMPLETED);
	batch = start_watched(MIB(350), "shared");
	run_command(batch->tasks[0], "solver", "solver", MIB(200));
	end_step(batch, EXIT_1);
	assert_short_output(
		3, "--mem=1600M (the last request that worked; it has failed with --mem=350M)");
	assert_int_equal(stored_job()->advice.bytes, MIB(1600));
}

MONITOR_TEST(and_is_not_lowered_again_when_that_works)
{
	remember(MIB(350), MM_JOB_FAILED);
	run_command(start_watched(MIB(1600), "shared")->tasks[0], "solver", "solver", MIB(300));
	assert_short_output(3, "next time: --mem=1600M (the last request that worked;");
}

MONITOR_TEST(after_a_second_kill_the_job_is_told_to_look_for_its_own_option)
{
	struct step *batch;

	remember(MIB(120), MM_JOB_KILLED);
	batch = start_watched(MIB(180), "shared");
	kill_at_once(batch->tasks[0], (struct kill_options){ 0 });
	collect_output();
	assert_contains(output, "--mem=270M (a guess: killed at 120M too; its memory may follow "
				"the request or the node, so look for its own option)");
}
