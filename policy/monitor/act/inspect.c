#include "monitor/act/inspect.h"

#include "base/log.h"
#include "base/units.h"
#include "clock.h"
#include "host/realtime.h"
#include "monitor/act/notify.h"
#include "monitor/act/workers.h"
#include "report/findings.h"

#include <poll.h>
#include <stdlib.h>

#define LIMIT_MS 10000
/* Reading smaps holds the process's mmap lock. */
#define MAX_SMAPS_READS 3
#define LONGEST_WAIT_FOR_WALK_MS 1000

struct running_scan {
	struct mm_scan scan;
	uint64_t deadline_ms;
	max_align_t result[];
};

/* A scan that has no result succeeds without a reply. */
static int run_scan(const void *argument)
{
	struct running_scan *running = (struct running_scan *)argument;
	const struct mm_scan *scan = &running->scan;
	const struct mm_state *state = scan->job->state;
	struct mm_processes processes;
	bool has_result;

	if (scan->kind->as_owner) {
		mm_realtime_keep_permission();
		if (mm_drop_privileges(state->record.job.uid, state->launch.gid,
				       scan->job->groups) < 0) {
			mm_log(MM_LOG_DEBUG, "cannot become the job's owner: %m");
			return EXIT_FAILURE;
		}
	}
	if (scan->kind->wait && !scan->kind->wait(scan))
		return EXIT_SUCCESS;
	processes = mm_processes_read(scan->cgroup ? scan->cgroup : state->sample.limits.path,
				      scan->detail, state->submission.script);
	has_result = scan->kind->read(scan, &processes, running->result);
	free(processes.list);
	return has_result ? mm_subprocess_reply(running->result, scan->kind->result_size) :
			    EXIT_SUCCESS;
}

/* Scans are repeated, so only the job's first failure is a warning. */
static void log_failure(const struct mm_scan *scan, const char *fate)
{
	mm_log(scan->job->has_failed_scan ? MM_LOG_DEBUG : MM_LOG_WARNING,
	       "a scan for %s %s, so the job's report may be incomplete", scan->kind->purpose,
	       fate);
	scan->job->has_failed_scan = true;
}

static void end_scan(void *context, size_t index, const struct mm_subprocess *reply)
{
	struct running_scan *running = context;
	const struct mm_scan *scan = &running->scan;
	bool has_result =
		reply && mm_subprocess_read_reply(reply, running->result, scan->kind->result_size);

	(void)index;
	if (!reply)
		log_failure(scan, mm_now_ms() > running->deadline_ms ? "timed out" : "failed");
	else if (!has_result)
		mm_log(MM_LOG_DEBUG, "a scan for %s came too late or too near the limit",
		       scan->kind->purpose);
	scan->kind->take(scan, has_result ? running->result : NULL);
	free(running);
}

bool mm_scan_start(struct mm_scan scan)
{
	static const struct mm_worker_kind silent = { LIMIT_MS, run_scan, end_scan, false };
	static const struct mm_worker_kind printing = { LIMIT_MS, run_scan, end_scan, true };
	struct running_scan *running = calloc(1, sizeof(*running) + scan.kind->result_size);

	if (running) {
		running->scan = scan;
		running->deadline_ms = mm_now_ms() + LIMIT_MS;
		if (mm_worker_start(scan.job->workers, scan.kind->prints ? &printing : &silent,
				    running, running, 0))
			return true;
	}
	free(running);
	log_failure(&scan, "could not start");
	return false;
}

bool mm_scan_is_safe(const struct mm_job *job)
{
	return mm_now_ms() >= job->state->deferral.kill_expected_until_ms ||
	       mm_realtime_is_permitted();
}

bool mm_walk_is_safe(const struct mm_state *state, uint64_t resident_bytes)
{
	return state->deferral.ms_to_max >
	       MM_NEAR_MAX_MS + mm_scale_down(resident_bytes, MM_WALK_MS_PER_GIB, MM_GIB);
}

bool mm_scan_is_running(const struct mm_job *job, const struct mm_scan_kind *kind)
{
	for (size_t i = 0; i < MM_WORKERS; i++) {
		const struct mm_worker *worker = &job->workers->list[i];
		const struct running_scan *running = worker->context;

		if (worker->kind && worker->kind->work == run_scan && running->scan.kind == kind)
			return true;
	}
	return false;
}

struct warning {
	uint64_t need_bytes;
	uint64_t deadline_ms;
};

/* False at the deadline, or once the memory is freed: the largest process is then the wrong one. */
static bool wait_for_safe_walk(const struct mm_scan *scan, uint64_t resident_bytes)
{
	const struct mm_state *state = scan->job->state;
	const struct warning *warning = scan->argument;

	while (state->sample.meter.estimator.resident_need_bytes >= warning->need_bytes / 4 * 3) {
		if (mm_walk_is_safe(state, resident_bytes))
			return true;
		if (mm_now_ms() >= warning->deadline_ms)
			break;
		poll(NULL, 0, MM_FAST_TICK_MS);
	}
	return false;
}

static bool wait_for_room(const struct mm_scan *scan)
{
	return wait_for_safe_walk(scan, 0);
}

static bool read_smaps(const struct mm_scan *scan, struct mm_processes *processes, void *result)
{
	struct mm_smaps_result *smaps = result;
	int status;

	for (size_t i = 0; i < processes->count; i++)
		if (processes->list[i].resident_bytes > smaps->largest.resident_bytes)
			smaps->largest = processes->list[i];
	if (!wait_for_safe_walk(scan, smaps->largest.resident_bytes))
		return false;
	status = mm_process_read_mappings(smaps->largest.pid, &smaps->mappings);
	smaps->cut_short = status > 0;
	return status >= 0;
}

static void report_smaps(const struct mm_scan *scan, const void *smaps)
{
	struct mm_job *job = scan->job;

	/* After a kill, the largest process may be the wrong one. */
	if (smaps && job->state->detectors.oom.kills == job->kills_at_smaps_read)
		mm_explain_smaps(smaps, mm_notify_amend(job, scan->tag));
}

void mm_inspect_largest(struct mm_job *job, const char *cgroup, size_t index)
{
	static const struct mm_scan_kind largest = { .purpose = "the largest process",
						     .prints = true,
						     .result_size = sizeof(struct mm_smaps_result),
						     .wait = wait_for_room,
						     .read = read_smaps,
						     .take = report_smaps };
	struct mm_state *state = job->state;
	const struct warning warning = { state->sample.meter.estimator.resident_need_bytes,
					 mm_now_ms() + LONGEST_WAIT_FOR_WALK_MS };

	if (index == MM_NO_FINDING || state->actions.smaps_reads == MAX_SMAPS_READS)
		return;
	state->actions.smaps_reads++;
	/* The subprocess must not see the pace of the last tick. */
	mm_defer_review(job);
	job->kills_at_smaps_read = state->detectors.oom.kills;
	mm_scan_start((struct mm_scan){ &largest, job, MM_READ_SIZES, cgroup, &warning, index });
}
