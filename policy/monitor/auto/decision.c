#include "monitor/auto/decision.h"

#include "host/subprocess.h"
#include "slurm/note.h"
#include "store/load.h"

/* A runtime such as the JVM keeps its heap to a quarter of the limit, and is slow when that is
 * full. */
#define LEAST_SHARE_THAT_SLOWS 5

struct mm_decision *mm_decision_begin(const struct mm_job *job)
{
	static struct mm_decision only;
	struct mm_decision *decision = &only;
	const struct mm_state *state = job->state;
	const struct mm_events *events = &state->sample.kills.events;

	/* A monitor that replaces ours starts this again. */
	mm_subprocess_die_with_parent();
	decision->job = job;
	decision->plan.attempt = state->retry.attempt;
	decision->end = (struct mm_attempt_end){
		.kill = state->retry.kill,
		.peak_bytes = state->sample.meter.estimator.peak.bytes,
		.is_stopped = state->record.stopped,
		.was_short = events->max > 0 || events->high > 0 || state->record.rereads,
	};
	return decision;
}

int mm_decision_reply(struct mm_decision *decision, const void *reply, size_t size)
{
	mm_family_release(&decision->family);
	return mm_subprocess_reply(reply, size);
}

static int add_stored_ends(const void *argument)
{
	const struct mm_decision *decision = argument;
	const struct mm_job *job = decision->job;
	struct mm_attempt_end end = decision->end;
	struct mm_attempts all = { 0 };
	const struct mm_job_record *record =
		mm_store_load_own(&job->site.store, &job->state->record, MM_TOTALS, &all);

	if (record && record->oom_kills > 0)
		end.kill = mm_worse_kill(end.kill, MM_CAUSE_FAILURE);
	end.was_short |= record && (record->rereads || record->starved);
	for (size_t i = 0; record && i < record->node_count; i++) {
		end.is_stopped |= record->nodes[i].stopped;
		if (!record->nodes[i].outgrew_share)
			continue;
		end.kill = MM_CAUSE_MEMORY;
		end.peak_bytes = mm_max(end.peak_bytes, record->nodes[i].peak.bytes);
	}
	mm_attempts_release(&all);
	return mm_subprocess_reply(&end, sizeof(end));
}

void mm_decision_read_store(struct mm_decision *decision)
{
	struct mm_attempt_end end;

	if (decision->job->state->record.job.node_count != 1 &&
	    mm_subprocess_call(MM_AUTO_STORE_LIMIT_MS, add_stored_ends, decision, &end,
			       sizeof(end)) == 0)
		decision->end = end;
}

bool mm_decision_examine(struct mm_decision *decision)
{
	const struct mm_state *state = decision->job->state;
	const struct mm_answer *leader = mm_await_leader(&decision->family, decision->job);
	struct mm_attempt_end end = decision->end;

	decision->leader = leader;
	if (!leader)
		return false;
	if (decision->plan.attempt == 0)
		decision->plan.attempt =
			leader->facts.restart_count + !mm_answer_is_in(leader, "PENDING");
	/* Now that it cannot finish, a doubt is reason enough for a rerun. */
	if (mm_answer_is_in(leader, "TIMEOUT")) {
		end.timed_out = true;
		end.was_short |= state->sample.meter.estimator.peak.bytes >=
				 state->record.request_bytes / LEAST_SHARE_THAT_SLOWS;
	}
	mm_plan_find_causes(&decision->plan, decision->job, &decision->family, leader, end);
	return true;
}

bool mm_decision_is_made(const struct mm_decision *decision)
{
	return decision->plan.parts->note.retried_attempt == decision->plan.attempt;
}

bool mm_decision_is_past(const struct mm_decision *decision, const struct mm_answer *leader)
{
	return !mm_answer_is_of_attempt(leader, decision->plan.attempt - 1);
}

bool mm_decision_is_active(const struct mm_decision *decision, const struct mm_answer *leader)
{
	return leader && leader->is_batch && !mm_decision_is_past(decision, leader) &&
	       mm_answer_is_running(leader);
}

bool mm_decision_is_running(const struct mm_decision *decision, const struct mm_answer *leader)
{
	return mm_decision_is_active(decision, leader) && !leader->is_preempted;
}

/* The leader's goes last, since it says that the retry is decided. */
int mm_decision_write(const struct mm_decision *decision, struct mm_error *error)
{
	struct mm_error cause;

	for (size_t i = decision->plan.count; i-- > 0;) {
		const struct mm_part *part = &decision->plan.parts[i];

		if (mm_await_note_write(decision->job, mm_digits_of(part->answer->job_id).text,
					part->answer, &part->next, &cause) < 0)
			return mm_fail(error,
				       "Slurm refused the comment that counts its retries: %s",
				       cause.text);
	}
	return 0;
}

void mm_decision_remove_notes(const struct mm_decision *decision)
{
	const struct mm_plan *plan = &decision->plan;
	struct mm_note note;

	for (const struct mm_part *part = plan->parts; part < plan->parts + plan->count; part++)
		if (mm_note_find(part->answer, &note))
			mm_note_write(&decision->job->site, mm_digits_of(part->answer->job_id).text,
				      part->answer, NULL, MM_LOG_ONLY);
}
