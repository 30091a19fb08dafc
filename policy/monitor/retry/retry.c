#include "monitor/retry/retry.h"

#include "base/text.h"
#include "cgroup/subtree.h"
#include "clock.h"
#include "monitor/act/signal.h"
#include "monitor/act/workers.h"
#include "monitor/retry/calls.h"
#include "monitor/retry/grow.h"
#include "monitor/retry/requeue.h"
#include "monitor/retry/start.h"
#include "monitor/retry/stop.h"
#include "report/retry.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

/* With the save that follows, this stays under the plugin's limit in ipc/connect.c. */
#define HOLD_LIMIT_MS 30000

static bool has_retries(const struct mm_job *job)
{
	return mm_job_has_started(job) && job->state->sample.limits.spec.retries > 0 &&
	       !job->state->launch.is_standalone;
}

static bool script_has_ended(const struct mm_job *job)
{
	const struct mm_step *script = mm_job_script(job);

	return job->state->launch.final_step_has_ended ||
	       (script && script->phase != MM_STEP_RUNNING);
}

static void stop_attempt(struct mm_job *job)
{
	if (script_has_ended(job))
		return;
	mm_stop_here(job);
	if (!job->state->record.stopped)
		mm_log(MM_LOG_INFO, "stopped its steps on this node, so that it can be retried");
	job->state->record.stopped = job->needs_save = true;
}

void mm_retry_note_kill(struct mm_job *job, const struct mm_step *step,
			const struct mm_bound *bound)
{
	struct mm_state *state = job->state;
	struct mm_retry_progress *retry = &state->retry;
	bool grows = mm_bound_grows(bound);
	enum mm_retry_cause kill =
		mm_worse_kill(retry->kill, grows ? MM_CAUSE_MEMORY : MM_CAUSE_FAILURE);
	/* The kernel takes such a step whole even when it is the node that has run out. */
	bool stops = mm_stop_applies(state, step, grows) ||
		     (step && step->dies_whole && bound->kind != MM_BOUND_TASK);

	if (!has_retries(job))
		return;
	if (stops && retry->stops_at_kill)
		stop_attempt(job);
	retry->changes += kill != retry->kill || (stops && !retry->has_stopping_kill);
	retry->kill = kill;
	retry->has_stopping_kill |= stops;
	if (!job->retrying.script_has_ended)
		job->retrying.hold_until_ms = mm_now_ms() + HOLD_LIMIT_MS;
}

bool mm_retry_take_back(struct mm_job *job, enum mm_take_back reason)
{
	struct mm_state *state = job->state;
	struct mm_retry_progress *retry = &state->retry;

	if (!has_retries(job) || !retry->stops_at_kill || state->record.stopped ||
	    script_has_ended(job) || job->over)
		return false;
	MM_COPY(state->record.taken_back, mm_take_back_words[reason]);
	/* By their cgroups, since the script's step may not be connected. */
	mm_subtree_kill_steps(state->sample.limits.path);
	stop_attempt(job);
	mm_log(MM_LOG_INFO, "its memory is taken back, since %s", mm_take_back_text(reason));
	retry->kill = mm_worse_kill(retry->kill, MM_CAUSE_TAKEN_BACK);
	retry->has_stopping_kill = true;
	retry->changes++;
	job->retrying.hold_until_ms = mm_now_ms() + HOLD_LIMIT_MS;
	return true;
}

void mm_retry_cancel_or_defer(struct mm_job *job, size_t index)
{
	struct mm_state *state = job->state;

	if (!has_retries(job))
		mm_cancel_job_at_kill(job, index);
	state->retry.kill_index = index;
	/* A later kill may be the first that oom=job applies to. */
	state->retry.changes += state->actions.must_cancel && !state->actions.cancelled;
}

static void take_requeue(void *context, size_t unused, const struct mm_subprocess *subprocess)
{
	struct mm_job *job = context;
	struct mm_state *state = job->state;
	struct mm_retry_facts *facts = &state->submission.retry;
	const struct mm_step *script = mm_job_script(job);
	struct mm_requeue_result result = { 0 };

	(void)unused;
	if (!subprocess || !mm_subprocess_read_reply(subprocess, &result, sizeof(result)))
		mm_log(MM_LOG_WARNING, "any retry is lost: the process that decides it failed");
	state->retry.is_settled = true;
	if (result.attempt > 0) {
		state->retry.attempt = result.attempt;
		mm_retry_adopt(job, &result.retry_state, result.bytes);
	}
	if (result.is_requeued) {
		mm_log(MM_LOG_INFO, "attempt %" PRIu64 " had %s and is requeued, to get %s",
		       result.attempt, mm_size_option(result.bytes).text,
		       mm_size_option(result.next_bytes).text);
		if (result.taken_back < MM_TAKE_BACKS && !*state->record.taken_back)
			MM_COPY(state->record.taken_back, mm_take_back_words[result.taken_back]);
		facts->next_bytes = result.next_bytes;
		*facts->refusal = '\0';
		state->retry.is_requeued = true;
	} else if (*result.refusal.text) {
		mm_log(MM_LOG_INFO, "not retried: %s", result.refusal.text);
		MM_COPY(facts->refusal, result.refusal.text);
		if (script && script->report_level == MM_REPORT_NONE)
			mm_step_send(script, MM_MESSAGE_PRINT,
				     mm_phrase_not_retried(facts->refusal).text);
	}
	if (*result.remark.text)
		mm_log(MM_LOG_WARNING, "%s", result.remark.text);
	if (script && *result.remark.text)
		mm_step_send(script, MM_MESSAGE_PRINT, result.remark.text);
}

static struct mm_stop_result take_stop(struct mm_job *job, const struct mm_subprocess *subprocess)
{
	struct mm_stop_result result = { 0 };

	if (subprocess)
		mm_subprocess_read_reply(subprocess, &result, sizeof(result));
	if (result.stops)
		stop_attempt(job);
	return result;
}

static void take_time_limit(void *context, size_t unused, const struct mm_subprocess *subprocess)
{
	struct mm_job *job = context;

	(void)unused;
	job->state->retry.has_reached_deadline = true;
	job->state->retry.deadline_time = take_stop(job, subprocess).deadline_time;
}

static void take_kill(void *context, size_t changes, const struct mm_subprocess *subprocess)
{
	struct mm_job *job = context;
	struct mm_retry_progress *retry = &job->state->retry;

	retry->handled_changes = changes;
	if (!take_stop(job, subprocess).stops && !job->retrying.script_has_ended)
		mm_cancel_job_at_kill(job, retry->kill_index);
}

enum occasion { AT_KILL, AT_TIME_LIMIT, AT_SCRIPT_END };

/* They count as printing, so that a step that ends with a kill waits until that is reported. */
static const struct mm_worker_kind workers[] = {
	[AT_KILL] = { MM_AUTO_LIMIT_MS, mm_stop_run_at_kill, take_kill, true },
	[AT_TIME_LIMIT] = { MM_AUTO_LIMIT_MS, mm_stop_run_at_time_limit, take_time_limit, true },
	[AT_SCRIPT_END] = { MM_AUTO_LIMIT_MS, mm_requeue_run, take_requeue, true },
};

static void consider(struct mm_job *job, enum occasion occasion)
{
	size_t changes = job->state->retry.changes;

	if (!mm_worker_start(job->workers, &workers[occasion], job, job, changes))
		workers[occasion].done(job, changes, NULL);
}

static bool is_considering(const struct mm_job *job)
{
	for (size_t i = 0; i < MM_COUNT(workers); i++)
		if (mm_workers_are_busy(job->workers, &workers[i]))
			return true;
	return false;
}

static bool is_near_time_limit(const struct mm_retry_progress *retry)
{
	return retry->deadline_time > 0 &&
	       (uint64_t)time(NULL) + MM_TIME_LIMIT_LEAD_SECONDS >= retry->deadline_time;
}

/* Once the script's node has stopped the attempt, only the script's end is left. */
static bool has_unhandled_kill(const struct mm_state *state)
{
	return state->retry.changes != state->retry.handled_changes &&
	       !(state->launch.has_script && state->record.stopped);
}

/* An array's member may have been resized as it started. */
static bool may_be_below_typed(const struct mm_state *state)
{
	return state->retry.attempt == 0 || state->retry.bytes < state->retry.current.typed_bytes ||
	       state->record.job.array_job_id != MM_UNKNOWN;
}

/* True if no token will overwrite the retry state. */
static bool must_remove_retry_state(const struct mm_job *job)
{
	return job->state->retry.has_comment &&
	       (job->site.comment_field != MM_ADMIN_COMMENT ||
		job->site.publish_wait_seconds == 0 || job->state->record.by_default ||
		job->state->retry.has_user_comment);
}

/* Most jobs end with no need to ask. */
static bool end_needs_slurm(const struct mm_job *job)
{
	const struct mm_state *state = job->state;
	const struct mm_retry_progress *retry = &state->retry;
	bool is_alone =
		state->record.job.node_count == 1 && state->record.job.het_job_id == MM_UNKNOWN;

	return !is_alone || retry->kill != MM_CAUSE_NONE || retry->attempt == 0 ||
	       state->record.stopped || retry->has_reached_deadline ||
	       must_remove_retry_state(job) || is_near_time_limit(retry) ||
	       (job->retrying.script_failed && may_be_below_typed(state));
}

static void consider_if_due(struct mm_job *job)
{
	struct mm_retry_progress *retry = &job->state->retry;

	if (job->retrying.script_has_ended && end_needs_slurm(job))
		consider(job, AT_SCRIPT_END);
	else if (job->retrying.script_has_ended)
		retry->is_settled = true;
	else if (has_unhandled_kill(job->state))
		consider(job, AT_KILL);
	else if (is_near_time_limit(retry))
		consider(job, AT_TIME_LIMIT);
}

/* We kill the script first. So if it succeeded, and the kernel killed nothing, it had finished. */
static void undo_late_take_back(struct mm_state *state)
{
	if (!*state->record.taken_back ||
	    state->sample.kills.events.oom_kills > state->earlier_kills)
		return;
	mm_log(MM_LOG_INFO, "it had already succeeded, so it is not run again");
	*state->record.taken_back = '\0';
	state->record.stopped = state->retry.has_stopping_kill = false;
	state->retry.kill = MM_CAUSE_NONE;
}

static void note_script_end(struct mm_job *job, const struct mm_step *script)
{
	job->retrying.script_has_ended = true;
	job->retrying.script_failed = script->failed;
	job->retrying.hold_until_ms = mm_now_ms() + HOLD_LIMIT_MS;
	if (!script->failed)
		undo_late_take_back(job->state);
	/* Another node can kill only the script's shell; Slurm would kill the rest too late. */
	if (WIFSIGNALED(script->wait_status) && WTERMSIG(script->wait_status) == SIGKILL)
		mm_stop_here(job);
}

void mm_retry_work(struct mm_job *job)
{
	const struct mm_step *script = mm_job_script(job);
	struct mm_retrying *retrying = &job->retrying;

	if (!has_retries(job))
		return;
	if (script && script->phase == MM_STEP_ENDING && !retrying->script_has_ended)
		note_script_end(job, script);
	if (!job->state->retry.is_settled && !is_considering(job))
		consider_if_due(job);
	/* Not a worker, which would keep the monitor from finishing with this attempt. */
	if (job->state->retry.is_requeued && !retrying->grower.pid)
		mm_subprocess_start(&retrying->grower, MM_AUTO_LIMIT_MS, mm_grow_run, job);
}

static bool awaits_slurm(const struct mm_job *job, const struct mm_step *step)
{
	if (step == mm_job_script(job))
		return !job->state->retry.is_settled;
	return !job->retrying.script_has_ended && has_unhandled_kill(job->state);
}

bool mm_retry_holds(struct mm_job *job, struct mm_step *step)
{
	struct mm_retrying *retrying = &job->retrying;

	if (!has_retries(job) || !awaits_slurm(job, step))
		return false;
	if (mm_now_ms() < retrying->hold_until_ms) {
		mm_step_keep_waiting(step);
		return true;
	}
	if (retrying->script_failed && !retrying->has_said_late)
		mm_step_send(step, MM_MESSAGE_PRINT,
			     "a retry may still follow, since Slurm has not answered yet; check "
			     "squeue before you resubmit this job");
	if (!retrying->has_said_late)
		mm_log(MM_LOG_WARNING, "a step ends before slurmctld has answered about a retry");
	retrying->has_said_late = true;
	return false;
}

bool mm_retry_needs_comment(const struct mm_job *job)
{
	return has_retries(job) && job->state->launch.has_script &&
	       (job->state->retry.is_requeued || !job->state->retry.is_settled);
}

void mm_retry_finish(struct mm_job *job)
{
	if (!job->retrying.grower.pid)
		return;
	mm_subprocess_wait(&job->retrying.grower);
	mm_subprocess_clear(&job->retrying.grower);
}
