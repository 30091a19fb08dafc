#include "monitor/auto/retry.h"

#include "clock.h"
#include "core/text.h"
#include "monitor/act/signal.h"
#include "monitor/act/workers.h"
#include "monitor/auto/await.h"
#include "monitor/auto/grow.h"
#include "monitor/auto/opening.h"
#include "monitor/auto/requeue.h"
#include "report/retry.h"

#include <string.h>
#include <time.h>

/* With the save that follows, this stays under the plugin's limit in ipc/patience.c. */
#define HOLD_LIMIT_MS 30000
/* In a step of more nodes, one speaks for all that have a kill. */
#define FEW_NODES 8

static void take_result(void *context, size_t occasion, const struct mm_subprocess *result);

/* It counts as printing, so that a step that ends with a kill waits until that is reported. */
static const struct mm_worker_kind requeuing = { MM_AUTO_LIMIT_MS, mm_requeue_run, take_result,
						 true };

static bool has_retries(const struct mm_job *job)
{
	return mm_job_has_started(job) && job->state->sample.limits.spec.retries > 0 &&
	       !job->state->launch.is_standalone;
}

static struct mm_step *script_of(const struct mm_job *job)
{
	struct mm_step *step = job->steps;

	while (step && strcmp(step->sample.record.step, "batch") != 0)
		step = step->next;
	return step;
}

bool mm_retry_note_kill(struct mm_job *job, bool more_would_help, size_t index)
{
	struct mm_retry_state *retry = &job->state->retry;

	if (!has_retries(job))
		return false;
	/* A later kill may be the first that oom=job applies to. */
	if (job->state->actions.must_cancel && !job->state->actions.cancelled)
		retry->handled_kill = MM_CAUSE_NONE;
	retry->kill =
		mm_worse_kill(retry->kill, more_would_help ? MM_CAUSE_MEMORY : MM_CAUSE_FAILURE);
	retry->kill_index = index;
	if (!job->retrying.script_has_ended)
		job->retrying.hold_until_ms = mm_now_ms() + HOLD_LIMIT_MS;
	return true;
}

static void record_result(struct mm_job *job, enum mm_occasion occasion,
			  const struct mm_requeue_result *result)
{
	struct mm_state *state = job->state;
	struct mm_retry_facts *facts = &state->submission.retry;
	const struct mm_step *script = script_of(job);

	if (result->attempt > 0) {
		state->retry.attempt = result->attempt;
		mm_opening_adopt(job, &result->note, result->bytes);
	}
	if (result->is_requeued) {
		facts->next_bytes = result->next_bytes;
		*facts->refusal = '\0';
		state->retry.is_requeued = true;
	} else if (*result->refusal.text && occasion == MM_AT_SCRIPT_END) {
		MM_COPY(facts->refusal, result->refusal.text);
		if (script && script->report_level == MM_REPORT_NONE)
			mm_step_send(script, MM_MESSAGE_PRINT,
				     mm_phrase_not_retried(facts->refusal).text);
	}
	if (script && *result->remark.text)
		mm_step_send(script, MM_MESSAGE_PRINT, result->remark.text);
}

static void take_result(void *context, size_t occasion, const struct mm_subprocess *subprocess)
{
	struct mm_job *job = context;
	struct mm_retry_state *retry = &job->state->retry;
	struct mm_requeue_result result = { 0 };

	if (subprocess)
		mm_subprocess_read_reply(subprocess, &result, sizeof(result));
	record_result(job, (enum mm_occasion)occasion, &result);
	if (occasion == MM_AT_TIME_LIMIT)
		retry->deadline_time = result.deadline_time;
	if (occasion == MM_AT_SCRIPT_END)
		retry->is_settled = true;
	if (occasion != MM_AT_KILL)
		return;
	retry->handled_kill = job->retrying.kill;
	if (!retry->is_requeued && !result.is_left_to_others && !job->retrying.script_has_ended)
		mm_cancel_job_at_kill(job, retry->kill_index);
}

static bool is_wide(const struct mm_job *job)
{
	for (const struct mm_step *step = job->steps; step; step = step->next)
		if (step->node_count > FEW_NODES)
			return true;
	return false;
}

static void consider(struct mm_job *job, enum mm_occasion occasion)
{
	const struct mm_requeue_request request = {
		.job = job,
		.occasion = occasion,
		.kill = job->state->retry.kill,
		.script_failed = job->retrying.script_failed,
		.needs_lock =
			occasion == MM_AT_KILL && !job->state->launch.has_script && is_wide(job),
	};

	job->retrying.kill = request.kill;
	if (!mm_worker_start(job->workers, &requeuing, &request, job, occasion))
		take_result(job, occasion, NULL);
}

/* An array's member may have been resized as it started. */
static bool may_be_below_typed(const struct mm_state *state)
{
	return state->retry.attempt == 0 || state->retry.bytes < state->retry.note.typed_bytes ||
	       state->record.job.array_job_id != MM_UNKNOWN;
}

/* True if no token will overwrite the note. */
static bool must_remove_note(const struct mm_job *job)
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
	const struct mm_retry_state *retry = &state->retry;
	bool is_alone =
		state->record.job.node_count == 1 && state->record.job.het_job_id == MM_UNKNOWN;

	return !is_alone || retry->kill != MM_CAUSE_NONE || retry->attempt == 0 ||
	       retry->is_requeued || must_remove_note(job) ||
	       (job->retrying.script_failed && may_be_below_typed(state)) ||
	       (retry->deadline_time > 0 &&
		(uint64_t)time(NULL) + MM_TIME_LIMIT_LEAD_SECONDS >= retry->deadline_time);
}

static void consider_if_due(struct mm_job *job)
{
	struct mm_retry_state *retry = &job->state->retry;

	if (job->retrying.script_has_ended && end_needs_slurm(job))
		consider(job, MM_AT_SCRIPT_END);
	else if (job->retrying.script_has_ended)
		retry->is_settled = true;
	else if (retry->is_requeued)
		return;
	else if (retry->kill != retry->handled_kill)
		consider(job, MM_AT_KILL);
	else if (retry->deadline_time > 0 &&
		 (uint64_t)time(NULL) + MM_TIME_LIMIT_LEAD_SECONDS >= retry->deadline_time)
		consider(job, MM_AT_TIME_LIMIT);
}

void mm_retry_work(struct mm_job *job)
{
	const struct mm_step *script = script_of(job);
	struct mm_retrying *retrying = &job->retrying;

	if (!has_retries(job))
		return;
	if (script && script->phase == MM_STEP_ENDING && !retrying->script_has_ended) {
		retrying->script_has_ended = true;
		retrying->script_failed = script->failed;
		retrying->hold_until_ms = mm_now_ms() + HOLD_LIMIT_MS;
	}
	if (!job->state->retry.is_settled && !mm_workers_are_busy(job->workers, &requeuing))
		consider_if_due(job);
	/* Not a worker, which would keep the monitor from finishing with this attempt. */
	if (job->state->retry.is_requeued && !retrying->grower.pid)
		mm_subprocess_start(&retrying->grower, MM_AUTO_LIMIT_MS, mm_grow_run, job);
}

/* The script must not end before another node has reported its kill. */
static bool awaits_slurm(const struct mm_job *job, const struct mm_step *step)
{
	const struct mm_retry_state *retry = &job->state->retry;

	if (job->state->launch.has_script)
		return step == script_of(job) && !retry->is_settled;
	return !retry->is_requeued && retry->kill != retry->handled_kill;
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
