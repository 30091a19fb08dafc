/* Jobs that record-trace recorded from a real kernel, replayed as a batch script. */
#include "harness/harness.h"

#include <limits.h>

static uint64_t untouched_bytes;

static void set_counter(struct cgroup *task, const char *name, uint64_t value)
{
	if (strcmp(name, "peak") == 0) {
		for (struct cgroup *cgroup = task; cgroup; cgroup = cgroup->parent)
			cgroup->peak_bytes = value;
		return;
	}
	if (strcmp(name, "untouched") == 0) {
		untouched_bytes = value;
		return;
	}
	for (enum counter counter = 0; counter < COUNTERS; counter++) {
		/* The limit was the job's, and so are its events. */
		bool is_of_limit = counter >= HIGH_EVENTS && counter <= OOM_EVENTS;
		struct cgroup *cgroup = is_of_limit ? task->parent->parent : task;

		if (strcmp(name, counter_names[counter]) == 0) {
			add_to_counter(cgroup, counter, (int64_t)(value - cgroup->total[counter]));
			return;
		}
	}
	fail_msg("no counter is called %s", name);
}

/* The log's records come with the sample after them, as a kill's lines come with its count. */
static void replay_sample(struct cgroup *task, char *rest, char *records)
{
	advance(mm_sub_sat(strtoull(strsep(&rest, " "), NULL, 10), now_ms()));
	append_file(node_path(0, "/dev/kmsg"), "%s", records);
	*records = '\0';
	while (rest) {
		char *value = strsep(&rest, " ");
		const char *name = strsep(&value, "=");

		set_counter(task, name, value ? strtoull(value, NULL, 10) : 0);
	}
	task->allocated_bytes = task->total[ANON] + untouched_bytes;
	if (shared->events_changed[0])
		settle();
}

static void add_record(char *records, size_t size, const char *record, const char *job_cgroup)
{
	for (const char *mark; (mark = strstr(record, "JOB")); record = mark + strlen("JOB"))
		mm_append(records, size, "%.*s%s", (int)(mark - record), record, job_cgroup);
	mm_append(records, size, "%s\n", record);
}

static const struct mm_job_record *replay(const char *name)
{
	static char text[65536];
	char records[32768] = "";
	struct step *batch;
	struct path path;
	char *rest = text;

	untouched_bytes = 0;
	MM_FORMAT(path.text, MM_TEST_DATA "/../monitor/traces/%s", name);
	MM_COPY(text, read_file(path));
	assert_contains(text, "\nlimit ");
	batch = start_job(.request_bytes = strtoull(strstr(text, "\nlimit ") + 7, NULL, 10),
			  .spec = "shared");
	while (rest) {
		char *line = strsep(&rest, "\n");
		const char *kind = strsep(&line, " ");

		if (strcmp(kind, "kmsg") == 0)
			add_record(records, sizeof(records), line, batch->job->path);
		else if (strcmp(kind, "at") == 0)
			replay_sample(batch->tasks[0], line, records);
	}
	return finish_job();
}

/* workload hold 10 leak 300 15, in 200 MiB */
MONITOR_TEST(a_leak_is_warned_of_and_its_kill_is_read_from_the_log)
{
	const struct mm_job_record *job = replay("leak");
	const struct mm_finding *kill = finding_of(job, MM_OOM, 0);

	assert_string_equal(finding_kinds(job), "near-limit oom growth");
	assert_in_range(job->peak.bytes, MIB(199), MIB(200));
	assert_in_range(finding_of(job, MM_NEAR_LIMIT, 0)->bytes, MIB(180), MIB(185));
	assert_int_equal(job->oom_kills, 1);
	assert_string_equal(kill->process, "workload");
	assert_int_equal(kill->pid, 695);
	assert_string_equal(kill->step, "batch");
	assert_string_equal(kill->limit, "job");
	assert_in_range(finding_of(job, MM_GROWTH, 0)->bytes_per_hour / 3600, MIB(14), MIB(16));
}

/* Open MPI on a busy node: an uneven rise, a slower one as the messages are received, then rest. */
MONITOR_TEST(unreceived_messages_are_growth_in_a_job_that_completes)
{
	const struct mm_job_record *job = replay("unreceived");

	assert_string_equal(finding_kinds(job), "growth");
	assert_in_range(finding_of(job, MM_GROWTH, 0)->bytes_per_hour / 3600, MIB(2), MIB(3));
}

/* workload lines 100 4 | sort -S 300M */
MONITOR_TEST(sort_filling_its_buffer_is_no_growth)
{
	assert_string_equal(finding_kinds(replay("sort")), "");
}

/* The same, in 50 MiB */
MONITOR_TEST(sort_that_is_killed_is_no_growth_but_its_warning_has_the_rate)
{
	const struct mm_job_record *job = replay("sort-killed");

	assert_string_equal(finding_kinds(job), "near-limit oom");
	assert_in_range(finding_of(job, MM_NEAR_LIMIT, 0)->bytes_per_hour / 3600, MIB(3), MIB(5));
}

/* Six times workload leak 80 40 */
MONITOR_TEST(a_sawtooth_has_the_peak_of_one_tooth_and_no_finding)
{
	const struct mm_job_record *job = replay("sawtooth");

	assert_string_equal(finding_kinds(job), "");
	assert_in_range(job->peak.bytes, MIB(80), MIB(85));
}

/* workload hold 50, which then reads 600 MiB once, in 200 MiB */
MONITOR_TEST(a_streaming_read_is_not_in_the_peak_and_has_no_finding)
{
	const struct mm_job_record *job = replay("streaming");

	assert_string_equal(finding_kinds(job), "");
	assert_in_range(job->peak.bytes, MIB(50), MIB(55));
	assert_false(job->rereads);
}

/* workload hold 50, which then scans 60 MiB eight times, in 80 MiB */
MONITOR_TEST(a_job_that_rereads_its_file_is_starved)
{
	const struct mm_job_record *job = replay("rereading");

	assert_string_equal(finding_kinds(job), "cache-starved");
	assert_in_range(job->peak.bytes, MIB(50), MIB(55));
	assert_in_range(job->nodes[0].files_bytes, MIB(55), MIB(70));
	assert_true(job->advice.bytes >= MIB(110));
}
