#include "monitor/act/signal.h"

#include "cgroup/subtree.h"
#include "core/text.h"
#include "monitor/state/findings.h"
#include "slurm/cancel.h"
#include "store/locks.h"

#include <signal.h>
#include <string.h>

#define LOCK_LIMIT_MS 1000

struct order {
	const struct mm_store *store;
	const struct mm_state *state;
	const char *step;
	struct mm_signal signal;
	bool is_wide;
};

static int take_lock(const void *argument)
{
	const struct order *order = argument;
	enum mm_lock_result lock;
	char topic[64];

	MM_FORMAT(topic, "%s-%s", *order->signal.name ? "signal" : "cancel",
		  *order->step ? order->step : "job");
	lock = mm_lock_take(order->store, &order->state->record, topic, 1);
	return mm_subprocess_reply(&lock, sizeof(lock));
}

static void signal_directly(const struct mm_state *state, const struct mm_signal *signal)
{
	if (!signal->batch_only)
		mm_subtree_signal(state->enforcer.path, *signal->name ? signal->number : SIGKILL);
	else if (state->command_pid != 0)
		kill((pid_t)state->command_pid, signal->number);
}

static int carry_out(const void *argument)
{
	const struct order *order = argument;
	const struct mm_state *state = order->state;
	enum mm_lock_result lock = MM_LOCK_UNKNOWN;
	struct mm_error error = { "" };

	if (order->is_wide)
		mm_subprocess_ask(LOCK_LIMIT_MS, take_lock, order, &lock, sizeof(lock));
	mm_hold_sit_out(&state->hold);
	if (state->is_standalone)
		signal_directly(state, &order->signal);
	else if (mm_become(state->record.job.uid, state->gid, "") < 0)
		mm_fail(&error, "cannot become the job's owner: %m");
	else if (lock != MM_LOCK_BUSY)
		mm_slurm_cancel(state->squeue, state->record.job, order->step, &order->signal,
				(pid_t)state->command_pid, &error);
	return mm_subprocess_reply(&error, sizeof(error));
}

static void report_failure(struct mm_job *job, size_t place, const struct mm_subprocess *subprocess)
{
	struct mm_error error = { "scancel did not run to its end" };
	struct mm_finding *finding;

	if (subprocess)
		mm_subprocess_read_reply(subprocess, &error, sizeof(error));
	/* Slurm refuses what comes too late, and then there is no harm. */
	if (!*error.text || !mm_job_has_running_step(job))
		return;
	finding = mm_findings_amend(job, place);
	if (finding)
		mm_finding_add(finding, "Slurm did not carry out the signal or cancel: %s",
			       error.text);
}

static void give(struct mm_job *job, const struct mm_step *step, struct mm_signal signal,
		 size_t place, const char *announcement)
{
	static const struct mm_worker_kind giving = { MM_CANCEL_LIMIT_MS, carry_out, report_failure,
						      false };
	const struct order order = { .store = &job->site.store,
				     .state = job->state,
				     .step = step ? step->record.step : "",
				     .signal = signal,
				     .is_wide = step ? step->node_count > 1 :
						       job->state->record.job.node_count > 1 ||
								job->state->record.job.het_job_id !=
									MM_UNKNOWN };
	struct mm_finding *finding = mm_findings_amend(job, place);

	if (finding)
		mm_finding_add(finding, "%s", announcement);
	mm_hold_renew(job);
	/* The reason must reach the user before the signal does. */
	mm_voice_speak(job);
	if (!mm_worker_start(&job->workers, &giving, place, &order))
		report_failure(job, place, NULL);
}

static bool only_script_runs(const struct mm_job *job)
{
	for (const struct mm_step *step = job->steps; step; step = step->next)
		if (step->phase == MM_STEP_RUNNING && strcmp(step->record.step, "batch") != 0)
			return false;
	return true;
}

void mm_order_signal(struct mm_job *job, const struct mm_step *step, const struct mm_signal *signal,
		     size_t place)
{
	struct mm_phrase line;

	MM_FORMAT(line.text, "sending SIG%s to %s", signal->name,
		  signal->batch_only ? "the batch script" :
		  step		     ? mm_say_who(step->record.step, MM_UNKNOWN).text :
				       "the job's srun steps");
	if (job->state->is_standalone)
		MM_FORMAT(line.text, "sending SIG%s to the command%s", signal->name,
			  signal->batch_only ? "" : " and all that it started");
	if (!signal->batch_only && only_script_runs(job)) {
		MM_APPEND(line.text, "; none runs here, and the batch script needs signal=B:%s",
			  signal->name);
		job->state->signal_missed = true;
	} else {
		job->state->record.signalled = true;
	}
	give(job, step, *signal, place, line.text);
}

void mm_order_cancel(struct mm_job *job, const struct mm_step *step, size_t place)
{
	struct mm_phrase line;

	MM_FORMAT(line.text, "cancelling %s, as oom=job asks",
		  mm_say_who(step ? step->record.step : "", MM_UNKNOWN).text);
	give(job, step, (struct mm_signal){ 0 }, place, line.text);
}
