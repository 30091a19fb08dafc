#include "monitor/save/quick-end.h"

#include "clock.h"
#include "host/processes.h"
#include "monitor/act/inspect.h"
#include "monitor/save/publish.h"

#include <signal.h>
#include <string.h>

/* Slurm's shortest time limit. */
#define SHORT_JOB_MS 60000
/* On a node with no idle CPU, an earlier query would delay Slurm's own work at the job's end. */
#define QUERY_DELAY_MS 250

static bool is_candidate(const struct mm_job *job)
{
	const struct mm_state *state = job->state;

	return job->quick_end.task_pid != 0 && !job->quick_end.is_ruled_out &&
	       mm_now_ms() < state->sample.meter.origin_ms + SHORT_JOB_MS &&
	       state->record.by_default;
}

/*
 * Slurm stops a job by sending SIGTERM to every task. So if one task leaves that signal at its
 * default and still exits with 0, the job was not stopped.
 */
void mm_quick_end_watch(struct mm_job *job)
{
	struct mm_process_info task = { .pid = job->quick_end.task_pid };
	uint64_t handled;

	if (!is_candidate(job) || job->state->launch.final_step_has_ended)
		return;
	if (!mm_scan_is_safe(job)) {
		job->quick_end.is_ruled_out = true;
		return;
	}
	/* Until its exec, the task has slurmstepd's signals. */
	if (mm_process_read_signals(&task, &handled) && strcmp(task.comm, "slurmstepd") != 0)
		job->quick_end.survives_sigterm = handled >> (SIGTERM - 1) & 1;
}

/* slurmctld may correct the restart count and memory per GPU that the environment gave. */
static bool has_all_facts(const struct mm_node_record *record)
{
	return record->job.is_provisional && mm_node_record_is_whole_job(record) &&
	       record->job.restart_count == 0 && record->job.het_job_id == MM_UNKNOWN &&
	       record->request_per_gpu_bytes == MM_UNKNOWN;
}

void mm_quick_end_consider(struct mm_job *job, const struct mm_step *step)
{
	const struct mm_state *state = job->state;
	/* Unlike the record, the user's file is written only once. */
	bool writes_file = step->output || *state->output.pattern;

	if (!is_candidate(job) || job->quick_end.survives_sigterm || writes_file ||
	    !has_all_facts(&state->record) || state->sample.limits.spec.retries > 0 ||
	    mm_publisher_has_token(job))
		return;
	mm_log(MM_LOG_DEBUG, "it is short and gets no token, so slurmctld is asked after its end");
	job->quick_end.query_ms = mm_now_ms() + QUERY_DELAY_MS;
}
