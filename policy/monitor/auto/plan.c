#include "monitor/auto/plan.h"

#include "slurm/note.h"

#include <inttypes.h>

/* This bounds the retries even if something erases the note at each attempt. */
#define MOST_UNCOUNTED_ATTEMPTS 20

static void add_part(struct mm_plan *plan, const struct mm_job *job, const struct mm_answer *answer,
		     struct mm_attempt_end end)
{
	static const struct mm_note none;
	bool is_own = answer->job_id == job->state->record.job.job_id;
	struct mm_part *part = &plan->parts[plan->count++];
	struct mm_note *note = &part->note;

	part->answer = answer;
	mm_note_find(answer, note);
	*note = mm_note_for_request(*note, is_own ? &job->state->retry.note : &none,
				    answer->request.bytes, answer->request.is_default);
	if (!is_own)
		end.kill = MM_CAUSE_NONE;
	part->killed_bytes = is_own ? end.peak_bytes : 0;
	if (note->killed_attempt == plan->attempt) {
		end.kill = mm_worse_kill(end.kill, note->kill_cause);
		part->killed_bytes = mm_max(part->killed_bytes, note->kill_peak_bytes);
	}
	part->cause = mm_retry_cause_of(end, note, answer->request.bytes);
	if (is_own)
		plan->own = part;
	if (plan->cause == MM_CAUSE_NONE)
		plan->cause = part->cause;
}

void mm_plan_find_causes(struct mm_plan *plan, const struct mm_job *job,
			 const struct mm_family *family, const struct mm_answer *leader,
			 struct mm_attempt_end end)
{
	plan->count = 0;
	plan->cause = MM_CAUSE_NONE;
	plan->own = plan->parts;
	plan->end = end;
	add_part(plan, job, leader, end);
	for (const struct mm_answer *other = family->jobs;
	     other < family->jobs + family->count && plan->count < MM_MAX_PARTS; other++)
		if (other != leader && mm_is_part_of(leader, other))
			add_part(plan, job, other, end);
}

int mm_plan_limits(const struct mm_job *job, const struct mm_answer *answer, const char *hosts,
		   struct mm_slurm_limits *limits, struct mm_error *error)
{
	for (unsigned tries = 0; tries < MM_CALL_TRIES; tries++) {
		if (mm_call_limits(answer, hosts, limits) == 0)
			return 0;
		mm_await_slurmctld(job);
	}
	return mm_fail(error, "slurmctld did not give its limits");
}

struct mm_room mm_plan_room(const struct mm_job *job, const struct mm_answer *answer,
			    const struct mm_note *note, const struct mm_slurm_limits *limits)
{
	const struct mm_layout layout = mm_answer_layout(answer);
	/* Broken settings may have been meant to set a cap, or to forbid retries. */
	uint64_t cap_bytes = job->site.is_broken ?
				     0 :
				     mm_retry_cap_bytes(&job->site.retry_caps, answer->partition);

	return mm_room_of(note, job->state->sample.limits.spec.retry_max, cap_bytes, limits,
			  &layout);
}

static int check_requeue(const struct mm_answer *leader, uint64_t retries, struct mm_error *error)
{
	if (leader->is_cron_job)
		return mm_fail(error, "Slurm cannot resize a scrontab job");
	/* The cluster that it came from sees a pending job, and ignores the requeue. */
	if (leader->is_on_sibling)
		return mm_fail(error,
			       "it ran on another cluster of the federation; submit it there, "
			       "with --clusters");
	if (!leader->may_requeue)
		return mm_fail(error, "it may not be requeued; submit it with --requeue");
	if (retries == 0 && leader->facts.restart_count >= MOST_UNCOUNTED_ATTEMPTS)
		return mm_fail(error, "it has already been started %" PRIu64 " times",
			       leader->facts.restart_count + 1);
	return 0;
}

static int check_resize(const struct mm_answer *answer, struct mm_error *error)
{
	if (answer->request.bytes > 0)
		return 0;
	return mm_fail(error, answer->per_gpu_bytes != MM_UNKNOWN ?
				      "Slurm cannot change a job's --mem-per-gpu" :
				      "with --mem=0 it has all of the node's memory");
}

/* Slurm's limits cost several calls, so they are read only after a kill. */
bool mm_plan_stops_at_kill(const struct mm_job *job, const struct mm_answer *leader,
			   const struct mm_answer *own, const struct mm_note *note)
{
	const struct mm_room any = { MM_UNLIMITED, MM_BY_NODE };
	const struct mm_slurm_limits unread = { .per_node = any, .per_cpu = any, .per_job = any };

	/* A monitor that took over without the state cannot save the output, and so cannot retry.
	 */
	if (job->state->launch.has_script && job->state->history_lost)
		return false;
	return leader->is_batch && check_requeue(leader, note->retries, MM_LOG_ONLY) == 0 &&
	       check_resize(own, MM_LOG_ONLY) == 0 &&
	       mm_retry_stops_at_kill(&job->state->sample.limits.spec, note, own->request.bytes,
				      mm_plan_room(job, own, note, &unread).bytes);
}

static int size_part(struct mm_part *part, const struct mm_job *job, struct mm_error *error)
{
	const struct mm_answer *answer = part->answer;
	struct mm_room room = { part->note.typed_bytes, MM_BY_RETRY_MAX };
	const char *hosts = *answer->node_list ? answer->node_list : job->state->record.name;
	struct mm_slurm_limits limits;
	bool has_limits;
	int result;

	if (check_resize(answer, error) < 0)
		return -1;
	/* The typed request needs no check. */
	has_limits = part->cause == MM_CAUSE_MEMORY &&
		     mm_plan_limits(job, answer, hosts, &limits, error) == 0;
	if (has_limits)
		room = mm_plan_room(job, answer, &part->note, &limits);
	else if (answer->request.bytes >= part->note.typed_bytes)
		return -1;
	result = mm_retry_plan(&part->next, answer->request.bytes, part->cause,
			       job->state->sample.limits.spec.retries, room, error);
	part->next.runs_on = has_limits && part->next.size_bytes >= room.bytes;
	return result;
}

/* We may have stopped a script that would have coped, so it runs again even if it cannot grow. */
static bool is_owed_a_rerun(const struct mm_plan *plan, const struct mm_job *job)
{
	return plan->end.is_stopped && !job->state->actions.must_cancel;
}

int mm_plan_sizes(struct mm_plan *plan, const struct mm_job *job, struct mm_error *error)
{
	uint64_t retries = plan->parts->note.retries;

	if (check_requeue(plan->parts->answer, retries, error) < 0)
		return -1;
	for (struct mm_part *part = plan->parts; part < plan->parts + plan->count; part++) {
		struct mm_note *next = &part->next;

		*next = part->note;
		next->retries = retries;
		next->size_bytes = part->answer->request.bytes;
		next->previous_bytes = 0;
		next->cause = plan->cause;
		if (part->cause != MM_CAUSE_NONE && size_part(part, job, error) < 0 &&
		    !is_owed_a_rerun(plan, job))
			return -1;
		plan->parts->next.runs_on |= next->runs_on;
		next->retries = retries + 1;
		next->retried_attempt = plan->attempt;
		next->killed_bytes = part->killed_bytes;
		next->killed_attempt = next->kill_cause = next->kill_peak_bytes = 0;
	}
	/* A limit has been raised since, but the script has gone on past its kill. */
	if (plan->parts->note.runs_on && !plan->end.is_stopped)
		return mm_fail(error, "it had no room to grow when it started");
	*error->text = '\0';
	return 0;
}
