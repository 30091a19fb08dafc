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
	end.kill = mm_worse_kill(is_own ? end.kill : MM_CAUSE_NONE,
				 note->killed_attempt == plan->attempt ? note->kill_cause :
									 MM_CAUSE_NONE);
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

static int check_requeue(const struct mm_answer *leader, struct mm_error *error)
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
	return 0;
}

static int size_part(struct mm_part *part, const struct mm_job *job, struct mm_error *error)
{
	const struct mm_answer *answer = part->answer;
	struct mm_room room = { part->note.typed_bytes, MM_BY_RETRY_MAX };
	const char *hosts = *answer->node_list ? answer->node_list : job->state->record.name;
	struct mm_slurm_limits limits;

	if (answer->request.bytes == 0)
		return mm_fail(error, answer->per_gpu_bytes != MM_UNKNOWN ?
					      "Slurm cannot change a job's --mem-per-gpu" :
					      "with --mem=0 it has all of the node's memory");
	/* The typed request needs no check. */
	if (part->cause == MM_CAUSE_MEMORY &&
	    mm_plan_limits(job, answer, hosts, &limits, error) == 0)
		room = mm_plan_room(job, answer, &part->note, &limits);
	else if (answer->request.bytes >= part->note.typed_bytes)
		return -1;
	return mm_retry_plan(&part->next, answer->request.bytes, part->cause,
			     job->state->sample.limits.spec.retries, room, error);
}

int mm_plan_sizes(struct mm_plan *plan, const struct mm_job *job, struct mm_error *error)
{
	uint64_t retries = plan->parts->note.retries;

	if (check_requeue(plan->parts->answer, error) < 0)
		return -1;
	if (retries == 0 && plan->attempt > MOST_UNCOUNTED_ATTEMPTS)
		return mm_fail(error, "it has already been started %" PRIu64 " times",
			       plan->attempt);
	for (struct mm_part *part = plan->parts; part < plan->parts + plan->count; part++) {
		struct mm_note *next = &part->next;

		*next = part->note;
		next->retries = retries;
		next->size_bytes = part->answer->request.bytes;
		next->previous_bytes = 0;
		next->cause = plan->cause;
		if (part->cause != MM_CAUSE_NONE && size_part(part, job, error) < 0)
			return -1;
		next->retries = retries + 1;
		next->retried_attempt = plan->attempt;
		next->killed_attempt = next->kill_cause = 0;
	}
	return 0;
}
