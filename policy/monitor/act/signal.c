#include "monitor/act/signal.h"

#include "base/log.h"
#include "base/text.h"
#include "cgroup/subtree.h"
#include "monitor/act/notify.h"
#include "monitor/act/workers.h"
#include "monitor/detect/bound.h"
#include "record/finding.h"
#include "slurm/command.h"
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

static bool is_left_to_others(const struct request *request)
{
	char topic[64];

	MM_FORMAT(topic, "%s-%s", *request->signal.name ? "signal" : "cancel",
		  *request->step ? request->step : "job");
	if (*request->signal.name && request->round > 0)
		MM_APPEND(topic, "-%u", request->round);
	return request->needs_lock &&
	       mm_lock_take_within(LOCK_LIMIT_MS, request->store, &request->state->record, topic) ==
		       MM_LOCK_BUSY;
}

static void signal_without_slurm(const struct mm_state *state, const struct mm_signal *signal)
{
	if (!signal->batch_only)
		mm_subtree_signal(state->sample.limits.path,
				  *signal->name ? signal->number : SIGKILL);
	else if (state->launch.command_pid != 0 &&
		 kill((pid_t)state->launch.command_pid, signal->number) < 0)
		mm_log(MM_LOG_WARNING, "cannot send SIG%s to the command: %m", signal->name);
}

static int deliver(const void *argument)
{
	const struct request *request = argument;
	const struct mm_state *state = request->state;
	struct mm_error error = { "" };

	if (is_left_to_others(request)) {
		mm_log(MM_LOG_INFO, "leaving the %s to another node, which was first",
		       *request->signal.name ? "signal" : "cancel");
		return mm_subprocess_reply(&error, sizeof(error));
	}
	mm_notify_wait(&state->print_queue);
	mm_defer_wait(&state->deferral);
	if (state->launch.is_standalone)
		signal_without_slurm(state, &request->signal);
	else if (mm_drop_privileges(state->record.job.uid, state->launch.gid, "") < 0)
		mm_fail(&error, "cannot become the job's owner: %m");
	else
		mm_slurm_cancel(state->launch.squeue, state->record.job, request->step,
				&request->signal, (pid_t)state->launch.command_pid, &error);
	return mm_subprocess_reply(&error, sizeof(error));
}

static void add_action(struct mm_job *job, size_t index, struct mm_action action, const char *words)
{
	struct mm_finding *finding = mm_notify_amend(job, index);

	if (finding)
		mm_finding_add_action(finding, action, words);
}

static void report_failure(void *context, size_t index, const struct mm_subprocess *result)
{
	struct mm_job *job = context;
	struct mm_error error = { "scancel did not run to its end" };
	/* Slurm refuses to signal a job that has ended, which does no harm. */
	bool matters = mm_job_has_running_step(job);
	char words[MM_DETAIL_SIZE];

	if (result)
		mm_subprocess_read_reply(result, &error, sizeof(error));
	if (!*error.text)
		return;
	MM_FORMAT(words, "Slurm did not carry out the signal or cancel: %s", error.text);
	mm_log(matters ? MM_LOG_WARNING : MM_LOG_DEBUG, "%s", words);
	if (matters)
		add_action(job, index, (struct mm_action){ .kind = MM_ACTION_FAILURE }, words);
}

/* A second signal does harm, so an unknown node count (MM_UNKNOWN) counts as several. */
static bool other_nodes_may_send(const struct mm_job_facts *facts, const struct mm_step *step)
{
	if (step)
		return step->node_count > 1;
	return facts->node_count > 1 || facts->het_job_id != MM_UNKNOWN;
}

static void start_sending(struct mm_job *job, const struct mm_step *step, struct mm_signal signal,
			  const char *kind, size_t index)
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
	struct mm_action action = { 0 };

	MM_COPY(action.kind, kind);
	MM_COPY(action.signal, signal.name);
	MM_COPY(action.step, signal.batch_only ? "batch" : request.step);
	if (*signal.name && job->state->launch.is_standalone)
		MM_COPY(action.step, "command");
	mm_log(MM_LOG_INFO, "%s: %s", *signal.name ? "near a memory limit" : "out of memory",
	       mm_phrase_action(&action).text);
	add_action(job, index, action, "");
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

/* Its typed request would give no warning yet, and a trap may end the job unfinished. */
static bool is_early(const struct mm_state *state, const struct mm_step *step)
{
	const struct mm_spec *spec = step ? &step->sample.spec : &state->sample.limits.spec;

	return mm_state_is_lowered(state) && spec->sizes[MM_KEY_WARN].kind != MM_SIZE_BYTES &&
	       (mm_bound_of(&state->sample, step ? &step->sample : NULL).is_share ||
		(step && mm_bound_of_tasks(&state->sample, &step->sample).is_share));
}

static void withhold(struct mm_job *job, size_t index, const struct mm_signal *signal,
		     const char *reason)
{
	struct mm_finding *finding = mm_notify_amend(job, index);
	struct mm_phrase line;

	MM_FORMAT(line.text, "SIG%s was not sent at this warning, since %s", signal->name, reason);
	mm_log(MM_LOG_INFO, "%s", line.text);
	if (finding)
		mm_finding_add(finding, "%s", line.text);
}

void mm_signal_at_warning(struct mm_job *job, struct mm_step *step, const struct mm_signal *signal,
			  size_t index)
{
	struct mm_state *state = job->state;
	bool is_steps_own = step && *step->sample.spec.signal.name;
	bool is_missed = !signal->batch_only && only_script_runs(&state->sample);
	bool is_to_all = state->launch.is_standalone && !signal->batch_only;

	if (!*signal->name)
		return;
	if (is_early(state, step)) {
		withhold(job, index, signal,
			 "the request was lowered, and the typed one would give no warning yet");
	} else if (!is_steps_own && !claim_job_signal(job, step, signal)) {
		withhold(job, index, signal, "some of the same processes have had it already");
	} else {
		state->actions.signal_missed |= is_missed;
		state->record.signalled |= !is_missed;
		start_sending(job, step, *signal,
			      is_missed ? MM_ACTION_MISSED_SIGNAL :
			      is_to_all ? MM_ACTION_SIGNAL_ALL :
					  MM_ACTION_SIGNAL,
			      index);
	}
}

void mm_cancel_job_at_kill(struct mm_job *job, size_t index)
{
	struct mm_actions *actions = &job->state->actions;

	if (!actions->must_cancel || actions->cancelled)
		return;
	actions->cancelled = true;
	start_sending(job, NULL, (struct mm_signal){ 0 }, MM_ACTION_CANCEL, index);
}

void mm_cancel_step_at_kill(struct mm_job *job, struct mm_step *step, size_t index)
{
	struct mm_state *state = job->state;

	state->actions.must_cancel |=
		mm_sample_job_spec(&state->sample, step ? &step->sample : NULL).oom == MM_OOM_JOB;
	if (!state->actions.must_cancel && step && step->sample.spec.oom == MM_OOM_JOB &&
	    !step->cancelled) {
		step->cancelled = true;
		start_sending(job, step, (struct mm_signal){ 0 }, MM_ACTION_CANCEL, index);
	}
}
