#include "monitor/retry/stop.h"

#include "cgroup/control.h"
#include "cgroup/subtree.h"
#include "monitor/act/notify.h"
#include "monitor/detect/bound.h"
#include "monitor/retry/calls.h"
#include "monitor/retry/plan.h"
#include "store/locks.h"

#include <signal.h>
#include <time.h>

#define SUSPENDED_RECHECK_SECONDS 60
/* In a step of more nodes, one acts for all that have a kill, and the others ask less often. */
#define FEW_NODES 8
#define FIRST_PAUSE_OF_OTHERS 5

bool mm_stop_applies(const struct mm_state *state, const struct mm_step *step, bool limit_grows)
{
	return mm_state_is_lowered(state) ||
	       (limit_grows && !(step && step->sample.spec.survives_kills));
}

static bool group(const struct mm_state *state, const struct mm_step *step, struct mm_bound bound,
		  const char *cgroup)
{
	struct mm_error error;

	if (!state->retry.stops_at_kill || !mm_stop_applies(state, step, mm_bound_grows(&bound)))
		return false;
	if (mm_cgroup_set_oom_group(cgroup, &error) == 0)
		return true;
	mm_log(MM_LOG_WARNING, "%s", error.text);
	return false;
}

void mm_stop_prepare_step(const struct mm_state *state, struct mm_step *step)
{
	bool died_whole = step->dies_whole;

	step->dies_whole = group(state, step, mm_bound_of(&state->sample, &step->sample),
				 step->sample.limits.path);
	if (died_whole && !step->dies_whole && !step->sample.task_limit.kills_task)
		mm_cgroup_ungroup(step->sample.limits.path);
}

/* The kernel looks no higher than the cgroup whose limit was hit. */
void mm_stop_prepare_task(const struct mm_state *state, const struct mm_step *step,
			  const char *cgroup)
{
	if (step->sample.task_limit.max_bytes != MM_UNLIMITED)
		group(state, step, mm_bound_of_tasks(&state->sample, &step->sample), cgroup);
}

void mm_stop_here(const struct mm_job *job)
{
	for (int scripts = 1; scripts >= 0; scripts--)
		for (const struct mm_step *step = job->steps; step; step = step->next)
			if (mm_step_is_active(step) &&
			    mm_sample_is_script(&step->sample) == scripts)
				mm_subtree_signal(step->sample.limits.path, SIGKILL);
}

static bool is_left_to_others(const struct mm_job *job)
{
	const char *topic = job->state->retry.has_stopping_kill ? "stop" : "retry";
	const struct mm_step *step = job->steps;

	while (step && step->node_count <= FEW_NODES)
		step = step->next;
	return step && !job->state->launch.has_script &&
	       mm_lock_take_within(MM_AUTO_STORE_LIMIT_MS, &job->site.store, &job->state->record,
				   topic) == MM_LOCK_BUSY;
}

/* The script's node decides at the script's end, and the nodes may share no store. */
static void report_kill(const struct mm_plan *plan)
{
	const struct mm_description *own = plan->own->description;
	struct mm_retry_state retry_state;

	mm_retry_state_find(own, &retry_state);
	if (own->is_cron_job || plan->end.kill != MM_CAUSE_MEMORY ||
	    retry_state.killed_attempt == plan->attempt)
		return;
	retry_state.killed_attempt = plan->attempt;
	retry_state.kill_cause = MM_CAUSE_MEMORY;
	retry_state.kill_peak_bytes = plan->end.peak_bytes;
	mm_retry_state_write(&plan->job->site, mm_digits_of(own->job_id).text, own, &retry_state,
			     MM_LOG_ONLY);
}

static bool decide(struct mm_plan *plan)
{
	struct mm_error error;

	if (mm_plan_is_decided(plan) || plan->cause == MM_CAUSE_NONE)
		return mm_plan_is_decided(plan);
	if (mm_plan_sizes(plan, &error) == 0 && mm_plan_write(plan, &error) == 0)
		return true;
	mm_log(MM_LOG_INFO, "cannot decide on a retry now: %s", error.text);
	return false;
}

/* The script's node kills all that the script has started before it requeues the job. */
static void await_end(struct mm_plan *plan, bool kills_script)
{
	for (unsigned tries = kills_script ? 0 : FIRST_PAUSE_OF_OTHERS;
	     mm_plan_is_active(plan, plan->leader); tries++) {
		if (kills_script)
			kills_script = mm_call_kill(mm_owner_of(plan->job), plan->leader->job_id,
						    MM_KILL_SCRIPT, MM_LOG_ONLY) < 0;
		mm_pause(tries);
		mm_plan_examine(plan);
	}
}

/* This node may not have been told that kills stop the attempt, so the retry states decide. */
static bool must_stop(const struct mm_plan *plan)
{
	const struct mm_part *own = plan->own;

	return plan->end.is_stopped || mm_plan_is_decided(plan) ||
	       ((plan->job->state->retry.has_stopping_kill ||
		 own->description->request.bytes < own->retry_state.typed_bytes) &&
		mm_plan_stops_at_kill(plan->job, plan->leader, own->description,
				      &own->retry_state));
}

static bool act_on_kill(struct mm_plan *plan)
{
	const struct mm_job *job = plan->job;
	bool speaks = !is_left_to_others(job);
	bool stops;

	if (!speaks && !plan->end.is_stopped)
		return false;
	if (!speaks)
		mm_pause(FIRST_PAUSE_OF_OTHERS);
	/* mpirun sees its rank die without srun, and the decision takes several calls. */
	else if (plan->end.is_stopped && !job->state->launch.has_script)
		mm_call_kill(mm_owner_of(job), job->state->record.job.job_id, MM_FREEZE_SCRIPT,
			     MM_LOG_ONLY);
	if (!mm_plan_examine(plan))
		return false;
	/* Slurm will requeue or cancel it, and would first wake the frozen script. */
	if (plan->leader->ends_as_preempted && plan->end.is_stopped &&
	    !job->state->launch.has_script)
		await_end(plan, speaks);
	if (!mm_plan_is_running(plan, plan->leader))
		return plan->leader && mm_plan_is_past(plan, plan->leader);
	stops = must_stop(plan);
	/* The node with the lock may have died. */
	speaks |= !mm_plan_is_decided(plan);
	if (job->state->launch.has_script)
		return stops;
	plan->end.is_stopped = stops;
	mm_plan_find_causes(plan, plan->end);
	if (speaks && !(stops && decide(plan)))
		report_kill(plan);
	mm_log(MM_LOG_INFO, "after a kill on this node, the script %s",
	       stops ? "is stopped" : "is left to go on");
	if (!stops)
		return false;
	/* The kill's own line must reach the user before srun ends. */
	mm_notify_wait(&job->state->print_queue);
	mm_defer_wait(&job->state->deferral);
	await_end(plan, speaks);
	return true;
}

/* The limit may have been raised, and OverTimeLimit lets a job pass it. Returns 0 for none. */
static uint64_t real_deadline_time(const struct mm_plan *plan, uint64_t now)
{
	const struct mm_description *leader = plan->leader;
	struct mm_slurm_limits limits;

	if (mm_description_is_in(leader, "SUSPENDED"))
		return now + SUSPENDED_RECHECK_SECONDS;
	if (leader->end_time == MM_UNKNOWN ||
	    mm_plan_limits(plan->job, leader, leader->node_list, &limits, MM_LOG_ONLY) < 0 ||
	    limits.over_time_seconds == MM_UNLIMITED)
		return 0;
	return leader->end_time + limits.over_time_seconds;
}

/* Slurm fails a job's dependants as soon as it times out. */
static struct mm_stop_result act_on_time_limit(struct mm_plan *plan)
{
	uint64_t now = (uint64_t)time(NULL);
	uint64_t deadline_time;

	plan->end.timed_out = true;
	mm_plan_read_store(plan);
	if (!mm_plan_examine(plan) || !mm_plan_is_running(plan, plan->leader))
		return (struct mm_stop_result){ 0 };
	deadline_time = real_deadline_time(plan, now);
	if (deadline_time == 0 || deadline_time > now + MM_TIME_LIMIT_LEAD_SECONDS)
		return (struct mm_stop_result){ .deadline_time = deadline_time };
	return (struct mm_stop_result){ .stops = decide(plan) };
}

int mm_stop_run_at_kill(const void *argument)
{
	struct mm_plan *plan = mm_plan_begin(argument);
	const struct mm_stop_result result = { .stops = act_on_kill(plan) };

	return mm_plan_reply(plan, &result, sizeof(result));
}

int mm_stop_run_at_time_limit(const void *argument)
{
	struct mm_plan *plan = mm_plan_begin(argument);
	const struct mm_stop_result result = act_on_time_limit(plan);

	return mm_plan_reply(plan, &result, sizeof(result));
}
