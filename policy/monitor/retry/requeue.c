#include "monitor/retry/requeue.h"

#include "base/text.h"
#include "monitor/retry/calls.h"
#include "monitor/retry/keep-output.h"
#include "monitor/retry/plan.h"

/* An empty state means that the script's end reached slurmctld before we did. */
static bool may_be_requeued(const struct mm_plan *plan, const struct mm_description *leader)
{
	if (!leader || !leader->is_batch || mm_plan_is_left_to_slurm(plan, leader) ||
	    mm_plan_is_past(plan, leader))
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
	bool is_kept = leader && mm_retry_state_find(leader, &retry_state) &&
		       mm_retry_state_has_rerun(&retry_state);

	mm_job_list_release(&list);
	return is_kept ? 0 :
			 mm_fail(error, "Slurm did not keep the comment that counts its retries");
}

/* Below the typed request, the rerun matters more than the output of a run that we spoilt. */
static int save_output(const struct mm_plan *plan, struct mm_requeue_result *result)
{
	struct mm_error error;

	if (mm_keep_output(plan->job->state, result->attempt, MM_KEEP_BEGIN, &error) == 0)
		return 0;
	if (result->bytes < result->retry_state.typed_bytes || result->is_requeued)
		result->remark = error;
	else
		result->refusal = error;
	return *result->refusal.text ? -1 : 0;
}

/* A call that fails may have taken effect all the same, so look before each further try. */
static bool requeue(const struct mm_plan *plan, struct mm_error *refusal)
{
	const struct mm_description *leader = plan->leader;
	struct mm_job_list list = { 0 };
	struct mm_error error = { "" };
	bool is_done;

	for (unsigned tries = 0; tries < MM_CALL_TRIES && may_be_requeued(plan, leader); tries++) {
		mm_call_requeue(mm_owner_of(plan->job), leader->job_id,
				mm_description_is_running(leader), &error);
		leader = mm_await_leader(&list, plan->job);
	}
	is_done = leader && mm_plan_is_past(plan, leader);
	if (may_be_requeued(plan, leader))
		mm_fail(refusal, "Slurm refused to requeue it: %s", error.text);
	mm_job_list_release(&list);
	return is_done;
}

static void take_next(const struct mm_retry_state *next, struct mm_requeue_result *result)
{
	result->next_bytes = next->size_bytes;
	result->taken_back =
		next->cause == MM_CAUSE_TAKEN_BACK ? next->taken_back : MM_NOT_TAKEN_BACK;
}

/* slurmctld changes no comment of a job that has ended, so there the requeue comes first. */
static void retry(const struct mm_plan *plan, struct mm_requeue_result *result)
{
	const struct mm_part *own = plan->own;
	bool is_running = mm_description_is_running(plan->leader);
	bool needs_writing = !mm_plan_is_decided(plan);

	if (save_output(plan, result) == 0 &&
	    (!needs_writing || !is_running ||
	     (mm_plan_write(plan, &result->refusal) == 0 &&
	      check_retry_state(plan->job, &result->refusal) == 0)))
		result->is_requeued = requeue(plan, &result->refusal);
	if (!result->is_requeued) {
		mm_keep_output(plan->job->state, result->attempt, MM_KEEP_UNDO, MM_LOG_ONLY);
		return;
	}
	if (needs_writing && !is_running)
		mm_plan_write(plan, MM_LOG_ONLY);
	take_next(needs_writing ? &own->next : &own->retry_state, result);
}

/* This node's steps have been killed already. */
static void kill_other_nodes(const struct mm_plan *plan)
{
	if (plan->count == 1 && plan->leader->facts.node_count == 1)
		return;
	for (const struct mm_part *part = plan->parts; part < plan->parts + plan->count; part++)
		mm_call_kill(mm_owner_of(plan->job), part->description->job_id, MM_KILL_STEPS,
			     MM_LOG_ONLY);
}

/* If a failure would have had no retry either, that is why the script was left to go on. */
static void explain_running_on(struct mm_plan *plan, struct mm_error *reason)
{
	struct mm_attempt_end failure = plan->end;

	failure.failed = true;
	mm_plan_find_causes(plan, failure);
	if (mm_plan_sizes(plan, reason) == 0)
		MM_COPY(reason->text, "the script went on after the kill, and exited with 0");
}

static void act(struct mm_plan *plan, struct mm_requeue_result *result)
{
	const struct mm_part *own = plan->own;
	bool is_decided = mm_plan_is_decided(plan);
	bool is_running = mm_plan_is_running(plan, plan->leader);

	*result = (struct mm_requeue_result){ .attempt = plan->attempt,
					      .retry_state = own->retry_state };
	result->bytes = is_decided && own->retry_state.previous_bytes > 0 ?
				own->retry_state.previous_bytes :
				own->description->request.bytes;
	result->retry_state.retries -= is_decided && own->retry_state.retries > 0 &&
				       own->retry_state.cause != MM_CAUSE_TAKEN_BACK;
	if (is_decided && mm_plan_is_past(plan, plan->leader)) {
		result->is_requeued = true;
		take_next(&own->retry_state, result);
		save_output(plan, result);
		return;
	}
	if (!plan->leader->is_batch || mm_plan_is_past(plan, plan->leader))
		return;
	if (is_running && (is_decided || plan->end.is_stopped))
		kill_other_nodes(plan);
	/* A job that oom=job has cancelled is still told why it had no retry. */
	if ((is_decided ||
	     (plan->cause != MM_CAUSE_NONE && mm_plan_sizes(plan, &result->refusal) == 0)) &&
	    may_be_requeued(plan, plan->leader))
		retry(plan, result);
	else if (is_running && plan->end.kill == MM_CAUSE_MEMORY && !plan->end.failed)
		explain_running_on(plan, &result->refusal);
}

int mm_requeue_run(const void *argument)
{
	const struct mm_job *job = argument;
	struct mm_plan *plan = mm_plan_begin(job);
	struct mm_requeue_result result = { 0 };
	bool was_running;

	plan->end.failed = job->retrying.script_failed;
	mm_plan_read_store(plan);
	if (mm_plan_examine(plan))
		act(plan, &result);
	was_running = mm_plan_is_running(plan, plan->leader);
	/* While slurmctld was away, the job may have ended, which calls for another order. */
	if (was_running && *result.refusal.text && mm_plan_examine(plan) &&
	    !mm_description_is_running(plan->leader) && may_be_requeued(plan, plan->leader))
		act(plan, &result);
	if (!result.is_requeued && may_be_requeued(plan, plan->leader))
		mm_plan_remove_retry_states(plan);
	return mm_plan_reply(plan, &result, sizeof(result));
}
