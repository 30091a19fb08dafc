#include "monitor/step-end.h"

#include "base/text.h"
#include "clock.h"
#include "monitor/act/notify.h"
#include "monitor/act/workers.h"
#include "monitor/check/findings.h"
#include "monitor/check/processes.h"
#include "monitor/check/profile.h"
#include "monitor/limits/own-tree.h"
#include "monitor/retry/retry.h"
#include "monitor/sample/read.h"
#include "monitor/save/quick-end.h"
#include "monitor/save/summary.h"
#include "monitor/state/snapshot.h"
#include "monitor/tick.h"
#include "report/details.h"
#include "report/retry.h"
#include "report/summary.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

/* How long an ended step waits for a worker that may have something to print. */
#define LINGER_MS 1000
/* The same for the profiler, which may have yet to read the files of a killed process. */
#define PROFILE_LINGER_MS 3000

static struct mm_ending ending_of(const struct mm_step *step)
{
	struct mm_ending ending = MM_NO_ENDING;

	if (WIFSIGNALED(step->wait_status))
		ending.signal = WTERMSIG(step->wait_status);
	else if (step->wait_status != 0)
		ending.exit_status = WEXITSTATUS(step->wait_status);
	return ending;
}

/* A script may run thousands of steps, so a step gets a line only if the user asks for it. */
static bool gets_report(const struct mm_step *step)
{
	return step->node_index == 0 && step->report_level != MM_REPORT_NONE &&
	       (step->role == MM_ROLE_STEP_ONLY || step->reports_step ||
		step->report_level == MM_REPORT_FULL);
}

static void report_step(struct mm_job *job, const struct mm_step *step)
{
	struct mm_node_record node = job->state->record;
	const struct mm_step_view view = {
		.node = &node,
		.step = &step->sample.record,
		.peak = &step->sample.meter.estimator.peak,
		.node_count = step->node_count,
		.least_request_bytes = mm_snapshot_step_request_bytes(&step->sample),
		.floor_bytes = mm_limits_fixed_bytes(&step->sample.spec),
		.reused_file_bytes = mm_file_need_of(&job->state->file_use,
						     job->state->sample.meter.estimator.peak.bytes)
					     .reused_bytes,
		.ending = ending_of(step),
		.failed = step->failed,
		.outgrew = step->outgrew
	};
	enum mm_audience audience =
		step->report_level == MM_REPORT_FULL ? MM_FOR_FULL_OUTPUT : MM_FOR_OUTPUT;
	char *lines = NULL;
	size_t length;
	FILE *out = open_memstream(&lines, &length);

	if (!out)
		return;
	node.profiles = &job->state->profiles;
	if (step->role == MM_ROLE_STEP_ONLY)
		mm_report_lone_step(&view, audience, out);
	else
		mm_report_step(&view, audience, out);
	if (step->outgrew && step->sample.spec.retries > 0 &&
	    job->state->sample.limits.spec.retries == 0)
		mm_line(out, "%s",
			mm_phrase_not_retried("Slurm cannot rerun one step; give auto to sbatch")
				.text);
	if (step->report_level == MM_REPORT_FULL && step->role != MM_ROLE_OPEN_ENDED)
		mm_report_tasks(view.node, step->sample.record.step, MM_MAX_DETAIL_LINES, out);
	fclose(out);
	mm_step_send(step, MM_MESSAGE_PRINT, lines);
	free(lines);
	job->state->print_queue.has_step_line = true;
}

void mm_end_step(struct mm_job *job, struct mm_step *step, const struct mm_message *end)
{
	struct mm_state *state = job->state;

	if (step->phase != MM_STEP_RUNNING) {
		mm_step_queue_or_release(step, false);
		return;
	}
	mm_tick(job, MM_TICK_URGENT);
	mm_read_step(&state->sample, &step->sample, true);
	mm_commands_take_sample(state);
	mm_check_growth(job, &step->sample, MM_AT_CLEAN_END);
	mm_profile_end_step(job);
	mm_sizers_unwatch_step(job, step);
	mm_step_end(step, end);
	mm_step_flags_forget(&state->step_flags, step);
	mm_file_use_add_step(&state->file_use, &end->totals);
	mm_snapshot_add_step(&step->sample, false, &state->sample.meter.estimator.peak,
			     &state->record);
	if (job->base)
		mm_own_tree_remove_step(state->sample.limits.path, step->sample.record.step);
}

/* Scripts stop their helper steps with these. */
static bool is_stop_signal(const struct mm_ending *ending)
{
	return ending->signal == SIGTERM || ending->signal == SIGKILL || ending->signal == SIGINT;
}

static void record_ending(struct mm_job *job, const struct mm_step *step)
{
	struct mm_node_record *record = &job->state->record;
	struct mm_ending ending = ending_of(step);

	if (step->role == MM_ROLE_FINAL) {
		job->state->launch.final_step_has_ended = true;
		record->failed |= step->failed;
		/* A script that traps SIGTERM may exit with 0 when it is cancelled. */
		job->needs_end_query = true;
		mm_ending_merge(&record->ending, &ending);
		return;
	}
	if (step->role != MM_ROLE_INNER)
		record->failed = step->failed || *record->ending.stopped_by;
	job->needs_end_query |= step->role == MM_ROLE_OPEN_ENDED && is_stop_signal(&ending);
	MM_COPY(ending.step, step->sample.record.step);
	if (step->role != MM_ROLE_INNER || !is_stop_signal(&ending))
		mm_ending_merge(&record->ending, &ending);
}

static void conclude(struct mm_job *job, struct mm_step *step)
{
	mm_profile_conclude_step(job);
	record_ending(job, step);
	/* When Slurm stops a job, a step may die before the script gets its signal. */
	job->quick_end.is_ruled_out |= step->failed;
	if (step->role == MM_ROLE_FINAL) {
		mm_job_mark_ended(job);
		mm_quick_end_consider(job, step);
	} else if (gets_report(step)) {
		report_step(job, step);
	}
	job->over |= job->base && step->role == MM_ROLE_FINAL;
	job->needs_save |= !mm_job_has_running_step(job);
	/* A node with no step left saves now, so that another node's summary can include it. */
	mm_step_queue_or_release(step, step->role == MM_ROLE_FINAL || step->output ||
					       mm_summary_level(step) != MM_REPORT_NONE ||
					       !mm_job_has_running_step(job));
}

void mm_report_ended_steps(struct mm_job *job)
{
	uint64_t linger_ms = mm_workers_may_print(job->workers) ? LINGER_MS : 0;

	if (mm_profile_is_pending(job))
		linger_ms = PROFILE_LINGER_MS;
	for (struct mm_step *step = job->steps; step; step = step->next)
		if (step->phase == MM_STEP_ENDING && !mm_retry_holds(job, step) &&
		    (linger_ms == 0 ||
		     mm_now_ms() + MM_REPLY_LIMIT_MS - linger_ms >= step->reply_by_ms))
			conclude(job, step);
}

void mm_end_job(struct mm_job *job, struct mm_step *extern_step)
{
	mm_job_mark_ended(job);
	mm_tick(job, MM_TICK_URGENT);
	job->over = true;
	/* An allocation that was only used over ssh has had no step to choose a lead node. */
	if (job->state && job->state->launch.is_first_node && !job->state->launch.has_run_step)
		job->state->launch.is_lead = job->state->launch.led_first_step = true;
	/* An allocation may reach its time limit between two steps. */
	job->needs_end_query |= job->state && !job->state->launch.has_final_step;
	extern_step->node_index = MM_UNKNOWN;
	/* A save dies with its monitor, and once this step has gone nobody would start another. */
	mm_step_queue_or_release(extern_step,
				 mm_job_has_started(job) && (job->needs_save || job->is_saving));
}
