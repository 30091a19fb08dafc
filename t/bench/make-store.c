/*
 * make-store FOLDER JOBS USERS NODES RANKS [SCRIPTS]: a year of invented records, for
 * t/bench/store-scale. With SCRIPTS, they are the caller's runs of /job0.sh and so on, and have a
 * history.
 */
#include "base/text.h"
#include "record/format.h"
#include "sizing/history.h"
#include "store/folders.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define YEAR_SECONDS (UINT64_C(365) * 86400)

static struct mm_task_record tasks[MM_MAX_TASKS];
static struct mm_step_record step = { .step = "0", .peak_bytes = MM_GIB };
static struct mm_submission submission = { .retry = MM_NO_RETRY_FACTS };
static struct mm_trace trace = { .rank = MM_UNKNOWN };

static void write_job(const struct mm_store *store, struct mm_node_record *record)
{
	const struct timeval when = { .tv_sec = (time_t)record->end_time };
	char folder[PATH_MAX];
	char path[PATH_MAX];
	struct mm_error error;

	if (close(mm_store_open_job(store, mm_job_key_of(&record->job), MM_TO_WRITE, &error)) < 0)
		errx(EXIT_FAILURE, "%s", error.text);
	mm_store_name_folder(store, mm_job_key_of(&record->job), folder);
	for (size_t node = 0; node < record->job.node_count; node++) {
		FILE *out;

		record->job.scheduled_time = node == 0 ? record->start_time : MM_UNKNOWN;
		record->peak.bytes = record->peak.likely_bytes[1] = MM_GIB + node * MM_KIB;
		for (size_t i = 0; i < record->task_count; i++)
			tasks[i] =
				(struct mm_task_record){ "0",	      node * record->task_count + i,
							 MM_GIB / 64, MM_GIB / 65,
							 MM_MIB,      MM_MIB };
		MM_FORMAT(record->name, "n%zu", node);
		MM_FORMAT(path, "%s/%s.1.1.json", folder, record->name);
		out = fopen(path, "w");
		if (!out)
			err(EXIT_FAILURE, "%s", path);
		mm_node_record_write(record, out);
		if (fclose(out) != 0)
			err(EXIT_FAILURE, "%s", path);
	}
	utimes(folder, (struct timeval[]){ when, when });
}

static void remember(const struct mm_store *store, struct mm_node_record *record)
{
	struct mm_job_record job;

	record->job.scheduled_time = record->start_time;
	job = mm_job_record_of(record);
	mm_history_add(store, &job, MM_LOG_ONLY);
}

int main(int argc, char **argv)
{
	struct mm_node_record record = mm_node_record_blank();
	struct mm_store store = { 0 };
	uint64_t jobs;
	uint64_t users;
	uint64_t ranks;
	uint64_t scripts = 0;

	if (argc < 6 || !mm_parse_number(argv[2], &jobs) || !mm_parse_number(argv[3], &users) ||
	    users == 0 || !mm_parse_number(argv[4], &record.job.node_count) ||
	    !mm_parse_number(argv[5], &ranks) || (argc > 6 && !mm_parse_number(argv[6], &scripts)))
		errx(2, "usage: make-store FOLDER JOBS USERS NODES RANKS [SCRIPTS]");
	MM_COPY(store.path, argv[1]);
	MM_COPY(record.job.cluster, "bench");
	MM_COPY(record.job.job_name, "simulate");
	/* A lone node's record stays within one disk block, so that a million fit a small disk. */
	for (uint64_t i = 0; i < (record.job.node_count > 1 ? MM_TIMELINE_POINTS : 48); i++)
		mm_timeline_restore(&trace.timeline,
				    (struct mm_level){ i * 28000, MM_GIB, MM_MIB, MM_MIB });
	record.request_bytes = 4 * MM_GIB;
	record.settled = record.from_start = true;
	record.submission = scripts ? &submission : NULL;
	record.steps = &step;
	record.tasks = tasks;
	record.traces = &trace;
	record.step_count = record.trace_count = 1;
	record.task_count = mm_min(ranks, MM_MAX_TASKS);
	for (record.job.job_id = 1; record.job.job_id <= jobs; record.job.job_id++) {
		record.job.uid = (scripts ? getuid() : 10000) + record.job.job_id % users;
		record.end_time = record.saved_time =
			(uint64_t)time(NULL) - YEAR_SECONDS * (jobs - record.job.job_id) / jobs;
		record.start_time = record.end_time - 3600;
		MM_FORMAT(submission.script, "/job%" PRIu64 ".sh",
			  record.job.job_id % mm_max(scripts, 1));
		write_job(&store, &record);
		if (scripts)
			remember(&store, &record);
	}
	return EXIT_SUCCESS;
}
