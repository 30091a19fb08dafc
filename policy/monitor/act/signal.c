#include "monitor/act/signal.h"

#include "cgroup/subtree.h"
#include "core/text.h"
#include "monitor/act/defer.h"
#include "monitor/act/notify.h"
#include "monitor/act/workers.h"
#include "monitor/detect/bound.h"
#include "report/actions.h"
#include "slurm/cancel.h"
#include "store/locks.h"

#include <signal.h>
#include <string.h>

#define LOCK_LIMIT_MS 1000

struct request {
	const struct mm_store *store;
	const struct mm_state *state;
	const char *step; /* empty for the job */
	struct mm_signal signal; /* zeros to cancel */
	bool needs_lock;
	unsigned round; /* of warnings: each has its own lock */
};

static int take_lock(const void *argument)
{
	const struct request *request = argument;
	enum mm_lock_result lock;
	char topic[64];

	MM_FORMAT(topic, "%s-%s", *request->signal.name ? "signal" : "cancel",
		  *request->step ? request->step : "job");
	if (*request->signal.name && request->round > 0)
		MM_APPEND(topic, "-%u", request->round);
	lock = mm_lock_take(request->store, &request->state->record, topic, 1);
	return mm_subprocess_reply(&lock, sizeof(lock));
}

static void signal_without_slurm(const struct mm_state *state, const struct mm_signal *signal)
{
	if (!signal->batch_only)
		mm_subtree_signal(state->sample.limits.path,
				  *signal->name ? signal->number : SIGKILL);
	else if (state->launch.command_pid != 0)
		kill((pid_t)state->launch.command_pid, signal->number);
}

static int deliver(const void *argument)
{
	const struct request *request = argument;
	const struct mm_state *state = request->state;
	enum mm_lock_result lock = MM_LOCK_UNKNOWN;
	struct mm_error error = { "" };

	if (request->needs_lock)
		mm_subprocess_call(LOCK_LIMIT_MS, take_lock, request, &lock, sizeof(lock));
	mm_notify_wait(&state->print_queue);
	mm_defer_wait(&state->deferral);
	if (state->launch.is_standalone)
		signal_without_slurm(state, &request->signal);
	else if (mm_drop_privileges(state->record.job.uid, state->launch.gid, "") < 0)
		mm_fail(&error, "cannot become the job's owner: %m");
	else if (lock != MM_LOCK_BUSY)
		mm_slurm_cancel(state->launch.squeue, state->record.job, request->step,
				&request->signal, (pid_t)state->launch.command_pid, &error);
	return mm_subprocess_reply(&error, sizeof(error));
}

static void report_failure(void *context, size_t index, const struct mm_subprocess *result)
{
	struct mm_job *job = context;
	struct mm_error error = { "scancel did not run to its end" };
	struct mm_finding *finding;

	if (result)
		mm_subprocess_read_reply(result, &error, sizeof(error));
	/* Slurm refuses to signal a job that has ended, which does no harm. */
	if (!*error.text || !mm_job_has_running_step(job))
		return;
	finding = mm_notify_amend(job, index);
	if (finding)
		mm_explain_failed_action(error.text, finding);
}

/* A second signal does harm, so an unknown node count (MM_UNKNOWN) counts as several. */
static bool other_nodes_may_send(const struct mm_job_facts *facts, const struct mm_step *step)
{
	if (step)
		return step->node_count > 1;
	return facts->node_count > 1 || facts->het_job_id != MM_UNKNOWN;
}

static void start_sending(struct mm_job *job, const struct mm_step *step, struct mm_signal signal,
			  size_t index)
{
	static const struct mm_worker_kind sending = { MM_CANCEL_LIMIT_MS, deliver, report_failure,
						       false };
	const struct request request = {
		.store = &job->site.store,
		.state = job->state,
		.step = step ? step->sample.record.step : "",
		.signal = signal,
		.round = step ? step->near_limit.rearms : job->state->detectors.near_limit.rearms,
		.needs_lock = other_nodes_may_send(&job->state->record.job, step)
	};

	mm_defer_renew(job);
	/* The reason must reach the user before the signal does. */
	mm_notify_flush(job);
	if (!mm_worker_start(job->workers, &sending, &request, job, index))
		report_failure(job, index, NULL);
}

static bool only_script_runs(const struct mm_job_sample *job)
{
	for (const struct mm_step_sample *step = job->steps; step; step = step->next)
		if (strcmp(step->record.step, "batch") != 0)
			return false;
	return true;
}

/* Steps inherit the job's signal. False if it would reach some process a second time. */
static bool claim_job_signal(struct mm_job *job, struct mm_step *step,
			     const struct mm_signal *signal)
{
	struct mm_actions *actions = &job->state->actions;
	bool is_first = !actions->signalled;

	for (const struct mm_step *other = job->steps; other && !step; other = other->next)
		is_first &= other->phase != MM_STEP_RUNNING || !other->signalled;
	if (step && !signal->batch_only)
		step->signalled = true;
	else
		actions->signalled = true;
	return is_first;
}

/* With its typed request the job would not have been warned yet, and a trap may end it unfinished.
 */
static bool is_early(const struct mm_state *state, const struct mm_step *step)
{
	const struct mm_spec *spec = step ? &step->sample.spec : &state->sample.limits.spec;

	return mm_state_is_lowered(state) && spec->sizes[MM_KEY_WARN].kind != MM_SIZE_BYTES &&
	       (mm_bound_of(&state->sample, step ? &step->sample : NULL).is_share ||
		(step && mm_bound_of_tasks(&state->sample, &step->sample).is_share));
}

void mm_signal_at_warning(struct mm_job *job, struct mm_step *step, const struct mm_signal *signal,
			  size_t index)
{
	struct mm_state *state = job->state;
	bool is_steps_own = step && *step->sample.spec.signal.name;
	bool is_missed = !signal->batch_only && only_script_runs(&state->sample);
	struct mm_finding *finding;

	if (!*signal->name || is_early(state, step) ||
	    !(is_steps_own || claim_job_signal(job, step, signal)))
		return;
	finding = mm_notify_amend(job, index);
	if (finding && is_missed)
		mm_explain_missed_signal(signal, finding);
	else if (finding)
		mm_explain_signal(signal, step ? step->sample.record.step : "",
				  state->launch.is_standalone, finding);
	state->actions.signal_missed |= is_missed;
	state->record.signalled |= !is_missed;
	start_sending(job, step, *signal, index);
}

static void cancel(struct mm_job *job, const struct mm_step *step, size_t index)
{
	struct mm_finding *finding = mm_notify_amend(job, index);

	if (finding)
		mm_explain_cancel(step ? step->sample.record.step : "", finding);
	start_sending(job, step, (struct mm_signal){ 0 }, index);
}

void mm_cancel_job_at_kill(struct mm_job *job, size_t index)
{
	struct mm_actions *actions = &job->state->actions;

	if (!actions->must_cancel || actions->cancelled)
		return;
	actions->cancelled = true;
	cancel(job, NULL, index);
}

void mm_cancel_step_at_kill(struct mm_job *job, struct mm_step *step, size_t index)
{
	struct mm_state *state = job->state;

	state->actions.must_cancel |=
		mm_sample_job_spec(&state->sample, step ? &step->sample : NULL).oom == MM_OOM_JOB;
	if (!state->actions.must_cancel && step && step->sample.spec.oom == MM_OOM_JOB &&
	    !step->cancelled) {
		step->cancelled = true;
		cancel(job, step, index);
	}
}
