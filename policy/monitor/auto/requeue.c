#include "monitor/auto/requeue.h"

#include "core/text.h"
#include "host/subprocess.h"
#include "monitor/act/defer.h"
#include "monitor/act/notify.h"
#include "monitor/auto/keep-output.h"
#include "monitor/auto/plan.h"
#include "slurm/note.h"
#include "store/load.h"
#include "store/locks.h"

#include <time.h>

#define STORE_LIMIT_MS 1500
#define SUSPENDED_RECHECK_SECONDS 60

struct run {
	const struct mm_requeue_request *request;
	const struct mm_job *job;
	struct mm_family family;
	const struct mm_answer *leader;
	struct mm_attempt_end end;
	struct mm_plan plan;
	struct mm_requeue_result result;
};

static int take_lock(const void *argument)
{
	const struct mm_job *job = argument;
	enum mm_lock_result lock = mm_lock_take(&job->site.store, &job->state->record, "retry", 1);

	return mm_subprocess_reply(&lock, sizeof(lock));
}

static int read_stored_kills(const void *argument)
{
	const struct mm_job *job = argument;
	struct mm_attempts all = { 0 };
	const struct mm_job_record *record =
		mm_store_load_own(&job->site.store, &job->state->record, MM_TOTALS, &all);
	enum mm_retry_cause kill =
		record && record->oom_kills > 0 ? MM_CAUSE_FAILURE : MM_CAUSE_NONE;

	for (size_t i = 0; record && i < record->node_count; i++)
		if (record->nodes[i].outgrew_share)
			kill = MM_CAUSE_MEMORY;
	mm_attempts_release(&all);
	return mm_subprocess_reply(&kill, sizeof(kill));
}

/* Another node's note may be late, and then its record may not be. */
static struct mm_attempt_end end_of(const struct mm_requeue_request *request)
{
	const struct mm_state *state = request->job->state;
	enum mm_retry_cause stored = MM_CAUSE_NONE;

	if (request->occasion == MM_AT_SCRIPT_END && state->record.job.node_count != 1)
		mm_subprocess_call(STORE_LIMIT_MS, read_stored_kills, request->job, &stored,
				   sizeof(stored));
	return (struct mm_attempt_end){ .kill = mm_worse_kill(request->kill, stored),
					.failed = request->script_failed ||
						  state->actions.must_cancel };
}

static void examine(struct run *run)
{
	struct mm_attempt_end end = run->end;

	run->leader = mm_await_leader(&run->family, run->job);
	if (!run->leader)
		return;
	if (run->plan.attempt == 0)
		run->plan.attempt =
			run->leader->facts.restart_count + !mm_answer_is_in(run->leader, "PENDING");
	end.timed_out = run->request->occasion == MM_AT_TIME_LIMIT ||
			mm_answer_is_in(run->leader, "TIMEOUT");
	mm_plan_find_causes(&run->plan, run->job, &run->family, run->leader, end);
}

static bool is_decided(const struct run *run)
{
	return run->plan.parts->note.retried_attempt == run->plan.attempt;
}

static bool has_been_requeued(const struct run *run)
{
	return !mm_answer_is_of_attempt(run->leader, run->plan.attempt - 1);
}

/* An empty state means that the script's end reached slurmctld before we did. */
static bool may_be_requeued(const struct run *run)
{
	const struct mm_answer *leader = run->leader;

	if (!leader->is_batch || leader->is_preempted || has_been_requeued(run))
		return false;
	return mm_answer_is_running(leader) ||
	       (run->request->occasion == MM_AT_SCRIPT_END &&
		(mm_answer_is_in(leader, "") || mm_answer_is_in(leader, "TIMEOUT")));
}

/* The leader's goes last, since it says that the retry is decided. */
static int write_notes(struct run *run, bool of_retry)
{
	struct mm_error error;

	for (size_t i = run->plan.count; i-- > 0;) {
		const struct mm_part *part = &run->plan.parts[i];

		if (mm_await_note_write(run->job, mm_digits_of(part->answer->job_id).text,
					part->answer, of_retry ? &part->next : &part->note,
					&error) < 0)
			return mm_fail(&run->result.refusal,
				       "Slurm refused the comment that counts its retries: %s",
				       error.text);
	}
	return 0;
}

/* A job_submit plugin may drop the note and report success. */
static int check_note(struct run *run)
{
	struct mm_family family = { 0 };
	const struct mm_answer *leader = mm_await_leader(&family, run->job);
	struct mm_note note;
	bool is_kept = leader && mm_note_find(leader, &note) && note.retries > 0;

	mm_family_release(&family);
	return is_kept ? 0 :
			 mm_fail(&run->result.refusal,
				 "Slurm did not keep the comment that counts its retries");
}

/* Below the typed request, the rerun matters more than the output of a run that we spoilt. */
static int save_output(struct run *run)
{
	struct mm_error error;

	if (mm_keep_output(run->job->state, run->plan.attempt, MM_KEEP_BEGIN, &error) == 0)
		return 0;
	if (run->result.bytes < run->result.note.typed_bytes || is_decided(run))
		run->result.remark = error;
	else
		run->result.refusal = error;
	return *run->result.refusal.text ? -1 : 0;
}

/* A call that fails may have taken effect all the same, so look before each further try. */
static bool requeue(struct run *run)
{
	const struct mm_caller owner = mm_owner_of(run->job);
	struct mm_family family = { 0 };
	const struct mm_answer *first = run->leader;
	struct mm_error error = { "" };
	bool is_done = false;

	for (unsigned tries = 0; tries < MM_CALL_TRIES && run->leader && may_be_requeued(run);
	     tries++) {
		mm_call_requeue(owner, first->job_id, mm_answer_is_running(run->leader), &error);
		run->leader = mm_await_leader(&family, run->job);
		is_done = run->leader && has_been_requeued(run);
	}
	if (!is_done && run->leader && may_be_requeued(run))
		mm_fail(&run->result.refusal, "Slurm refused to requeue it: %s", error.text);
	run->leader = first;
	mm_family_release(&family);
	return is_done;
}

/* slurmctld changes no comment of a job that has ended, so there the requeue comes first. */
static void retry(struct run *run)
{
	bool is_running = mm_answer_is_running(run->leader);
	bool needs_notes = !is_decided(run);
	struct mm_error ignored;

	if (save_output(run) < 0)
		return;
	if (!needs_notes || !is_running || (write_notes(run, true) == 0 && check_note(run) == 0))
		run->result.is_requeued = requeue(run);
	if (run->result.is_requeued && needs_notes && !is_running)
		write_notes(run, true);
	if (run->result.is_requeued) {
		run->result.next_bytes = needs_notes ? run->plan.own->next.size_bytes :
						       run->plan.own->note.size_bytes;
		return;
	}
	mm_keep_output(run->job->state, run->plan.attempt, MM_KEEP_UNDO, &ignored);
	if (needs_notes && is_running && *run->result.refusal.text)
		write_notes(run, false);
}

/* The batch script's node decides at the script's end, and the nodes may share no store. */
static void report_kill(const struct run *run)
{
	const struct mm_answer *own = run->plan.own->answer;
	struct mm_error ignored;
	struct mm_note note;

	mm_note_find(own, &note);
	if (run->job->state->launch.has_script || own->is_cron_job || !may_be_requeued(run) ||
	    (note.killed_attempt == run->plan.attempt && note.kill_cause == MM_CAUSE_MEMORY))
		return;
	note.killed_attempt = run->plan.attempt;
	note.kill_cause = run->request->kill;
	mm_note_write(&run->job->site, mm_digits_of(own->job_id).text, own, &note, &ignored);
}

static void remove_notes(const struct run *run)
{
	struct mm_error ignored;
	struct mm_note note;

	for (const struct mm_part *part = run->plan.parts;
	     part < run->plan.parts + run->plan.count && may_be_requeued(run); part++)
		if (mm_note_find(part->answer, &note))
			mm_note_write(&run->job->site, mm_digits_of(part->answer->job_id).text,
				      part->answer, NULL, &ignored);
}

/* The limit may have been raised, and OverTimeLimit lets a job pass it. */
static bool has_time_left(struct run *run)
{
	const struct mm_answer *leader = run->leader;
	uint64_t now = (uint64_t)time(NULL);
	struct mm_slurm_limits limits;
	struct mm_error ignored;

	if (mm_answer_is_in(leader, "SUSPENDED"))
		run->result.deadline_time = now + SUSPENDED_RECHECK_SECONDS;
	else if (leader->end_time == MM_UNKNOWN ||
		 mm_plan_limits(run->job, leader, leader->node_list, &limits, &ignored) < 0 ||
		 limits.over_time_seconds == MM_UNLIMITED)
		return true;
	else if (leader->end_time + limits.over_time_seconds > now + MM_TIME_LIMIT_LEAD_SECONDS)
		run->result.deadline_time = leader->end_time + limits.over_time_seconds;
	return run->result.deadline_time > 0;
}

static bool has_hidden_kill(const struct run *run)
{
	return run->request->occasion == MM_AT_SCRIPT_END && run->plan.cause == MM_CAUSE_NONE &&
	       run->end.kill == MM_CAUSE_MEMORY && !run->end.failed &&
	       mm_answer_is_running(run->leader);
}

static void act(struct run *run)
{
	const struct mm_part *own = run->plan.own;
	struct mm_requeue_result *result = &run->result;
	enum mm_occasion occasion = run->request->occasion;

	result->attempt = run->plan.attempt;
	result->note = own->note;
	result->bytes = is_decided(run) && own->note.previous_bytes > 0 ?
				own->note.previous_bytes :
				own->answer->request.bytes;
	result->note.retries -= is_decided(run) && own->note.retries > 0;
	if (is_decided(run) && has_been_requeued(run)) {
		save_output(run);
		result->is_requeued = true;
		result->next_bytes = own->note.size_bytes;
		return;
	}
	if (!run->leader->is_batch || has_been_requeued(run) ||
	    (occasion == MM_AT_TIME_LIMIT && has_time_left(run)))
		return;
	if ((is_decided(run) || (run->plan.cause != MM_CAUSE_NONE &&
				 mm_plan_sizes(&run->plan, run->job, &result->refusal) == 0)) &&
	    may_be_requeued(run))
		retry(run);
	else if (has_hidden_kill(run))
		mm_fail(&result->refusal, "the script exited with 0; start it with set -e, so that "
					  "it fails when a program is killed");
	if (!result->is_requeued && occasion == MM_AT_KILL)
		report_kill(run);
	else if (!result->is_requeued && occasion == MM_AT_SCRIPT_END)
		remove_notes(run);
}

/* While slurmctld was away, the job may have ended, which calls for another order. */
static void examine_and_act(struct run *run)
{
	bool was_running;

	examine(run);
	if (!run->leader)
		return;
	was_running = mm_answer_is_running(run->leader);
	act(run);
	if (!was_running || !*run->result.refusal.text ||
	    run->request->occasion != MM_AT_SCRIPT_END)
		return;
	examine(run);
	if (run->leader && !mm_answer_is_running(run->leader) && may_be_requeued(run)) {
		run->result = (struct mm_requeue_result){ 0 };
		act(run);
	}
}

int mm_requeue_run(const void *argument)
{
	static struct run run;
	const struct mm_requeue_request *request = argument;
	const struct mm_state *state = request->job->state;
	enum mm_lock_result lock = MM_LOCK_UNKNOWN;

	/* A monitor that replaces ours starts this again. */
	mm_subprocess_die_with_parent();
	run = (struct run){ .request = request,
			    .job = request->job,
			    .end = end_of(request),
			    .plan.attempt = state->retry.attempt };
	if (request->needs_lock)
		mm_subprocess_call(STORE_LIMIT_MS, take_lock, run.job, &lock, sizeof(lock));
	/* The kill's own line must reach the user before the requeue ends the job. */
	if (request->occasion == MM_AT_KILL) {
		mm_notify_wait(&state->print_queue);
		mm_defer_wait(&state->deferral);
	}
	run.result.is_left_to_others = lock == MM_LOCK_BUSY;
	if (!run.result.is_left_to_others)
		examine_and_act(&run);
	mm_family_release(&run.family);
	return mm_subprocess_reply(&run.result, sizeof(run.result));
}
