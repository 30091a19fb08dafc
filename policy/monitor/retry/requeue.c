#include "monitor/retry/requeue.h"

#include "base/text.h"
#include "monitor/retry/calls.h"
#include "monitor/retry/keep-output.h"
#include "monitor/retry/plan.h"

/* An empty state means that the script's end reached slurmctld before we did. */
static bool may_be_requeued(const struct mm_decision *decision, const struct mm_description *leader)
{
	if (!leader || !leader->is_batch || leader->is_preempted ||
	    mm_decision_is_past(decision, leader))
		return false;
	return mm_description_is_running(leader) || mm_description_is_in(leader, "") ||
	       mm_description_is_in(leader, "TIMEOUT");
}

/* A job_submit plugin may drop the retry state and report success. */
static int check_retry_state(const struct mm_job *job, struct mm_error *error)
{
	struct mm_job_list list = { 0 };
	const struct mm_description *leader = mm_await_leader(&list, job);
	struct mm_retry_state retry_state;
	bool is_kept =
		leader && mm_retry_state_find(leader, &retry_state) && retry_state.retries > 0;

	mm_job_list_release(&list);
	return is_kept ? 0 :
			 mm_fail(error, "Slurm did not keep the comment that counts its retries");
}

/* Below the typed request, the rerun matters more than the output of a run that we spoilt. */
static int save_output(const struct mm_decision *decision, struct mm_requeue_result *result)
{
	struct mm_error error;

	if (mm_keep_output(decision->job->state, result->attempt, MM_KEEP_BEGIN, &error) == 0)
		return 0;
	if (result->bytes < result->retry_state.typed_bytes || result->is_requeued)
		result->remark = error;
	else
		result->refusal = error;
	return *result->refusal.text ? -1 : 0;
}

/* A call that fails may have taken effect all the same, so look before each further try. */
static bool requeue(const struct mm_decision *decision, struct mm_error *refusal)
{
	const struct mm_description *leader = decision->leader;
	struct mm_job_list list = { 0 };
	struct mm_error error = { "" };
	bool is_done;

	for (unsigned tries = 0; tries < MM_CALL_TRIES && may_be_requeued(decision, leader);
	     tries++) {
		mm_call_requeue(mm_owner_of(decision->job), leader->job_id,
				mm_description_is_running(leader), &error);
		leader = mm_await_leader(&list, decision->job);
	}
	is_done = leader && mm_decision_is_past(decision, leader);
	if (may_be_requeued(decision, leader))
		mm_fail(refusal, "Slurm refused to requeue it: %s", error.text);
	mm_job_list_release(&list);
	return is_done;
}

/* slurmctld changes no comment of a job that has ended, so there the requeue comes first. */
static void retry(const struct mm_decision *decision, struct mm_requeue_result *result)
{
	const struct mm_part *own = decision->plan.own;
	bool is_running = mm_description_is_running(decision->leader);
	bool needs_writing = !mm_decision_is_made(decision);

	if (save_output(decision, result) == 0 &&
	    (!needs_writing || !is_running ||
	     (mm_decision_write(decision, &result->refusal) == 0 &&
	      check_retry_state(decision->job, &result->refusal) == 0)))
		result->is_requeued = requeue(decision, &result->refusal);
	if (!result->is_requeued) {
		mm_keep_output(decision->job->state, result->attempt, MM_KEEP_UNDO, MM_LOG_ONLY);
		return;
	}
	if (needs_writing && !is_running)
		mm_decision_write(decision, MM_LOG_ONLY);
	result->next_bytes = needs_writing ? own->next.size_bytes : own->retry_state.size_bytes;
}

/* This node's steps have been killed already. */
static void kill_other_nodes(const struct mm_decision *decision)
{
	const struct mm_plan *plan = &decision->plan;

	if (plan->count == 1 && decision->leader->facts.node_count == 1)
		return;
	for (const struct mm_part *part = plan->parts; part < plan->parts + plan->count; part++)
		mm_call_kill(mm_owner_of(decision->job), part->description->job_id, MM_KILL_STEPS,
			     MM_LOG_ONLY);
}

/* If a failure would have had no retry either, that is why the script was left to go on. */
static void explain_running_on(struct mm_decision *decision, struct mm_error *reason)
{
	struct mm_attempt_end failure = decision->end;

	failure.failed = true;
	mm_plan_find_causes(&decision->plan, decision->job, &decision->list, decision->leader,
			    failure);
	if (mm_plan_sizes(&decision->plan, decision->job, reason) == 0)
		MM_COPY(reason->text, "the script went on after the kill, and exited with 0");
}

static void act(struct mm_decision *decision, struct mm_requeue_result *result)
{
	const struct mm_part *own = decision->plan.own;
	bool is_decided = mm_decision_is_made(decision);
	bool is_running = mm_decision_is_running(decision, decision->leader);

	*result = (struct mm_requeue_result){ .attempt = decision->plan.attempt,
					      .retry_state = own->retry_state };
	result->bytes = is_decided && own->retry_state.previous_bytes > 0 ?
				own->retry_state.previous_bytes :
				own->description->request.bytes;
	result->retry_state.retries -= is_decided && own->retry_state.retries > 0;
	if (is_decided && mm_decision_is_past(decision, decision->leader)) {
		result->is_requeued = true;
		result->next_bytes = own->retry_state.size_bytes;
		save_output(decision, result);
		return;
	}
	if (!decision->leader->is_batch || mm_decision_is_past(decision, decision->leader))
		return;
	if (is_running && (is_decided || decision->end.is_stopped))
		kill_other_nodes(decision);
	/* A job that oom=job has cancelled is still told why it had no retry. */
	if ((is_decided ||
	     (decision->plan.cause != MM_CAUSE_NONE &&
	      mm_plan_sizes(&decision->plan, decision->job, &result->refusal) == 0)) &&
	    may_be_requeued(decision, decision->leader))
		retry(decision, result);
	else if (is_running && decision->end.kill == MM_CAUSE_MEMORY && !decision->end.failed)
		explain_running_on(decision, &result->refusal);
}

int mm_requeue_run(const void *argument)
{
	const struct mm_job *job = argument;
	struct mm_decision *decision = mm_decision_begin(job);
	struct mm_requeue_result result = { 0 };
	bool was_running;

	decision->end.failed = job->retrying.script_failed;
	mm_decision_read_store(decision);
	if (mm_decision_examine(decision))
		act(decision, &result);
	was_running = mm_decision_is_running(decision, decision->leader);
	/* While slurmctld was away, the job may have ended, which calls for another order. */
	if (was_running && *result.refusal.text && mm_decision_examine(decision) &&
	    !mm_description_is_running(decision->leader) &&
	    may_be_requeued(decision, decision->leader))
		act(decision, &result);
	if (!result.is_requeued && may_be_requeued(decision, decision->leader))
		mm_decision_remove_retry_states(decision);
	return mm_decision_reply(decision, &result, sizeof(result));
}
