#include "monitor/retry/grow.h"

#include "base/text.h"
#include "limits/retry.h"
#include "monitor/retry/keep-output.h"
#include "monitor/retry/plan.h"
#include "monitor/retry/resize.h"

#include <stdlib.h>
#include <string.h>

#define LIST_SIZE 4096

static uint64_t room_bytes(const struct mm_job *job, struct mm_answer queued, const char *partition,
			   const struct mm_note *note)
{
	const struct mm_state *state = job->state;
	struct mm_slurm_limits limits;

	queued.partition = partition;
	if (mm_plan_limits(job, &queued, *state->node_list ? state->node_list : state->record.name,
			   &limits, MM_LOG_ONLY) < 0)
		return note->typed_bytes;
	return mm_plan_room(job, &queued, note, &limits).bytes;
}

static int set_list(const struct mm_job *job, const struct mm_answer *queued, const char *list)
{
	mm_log(MM_LOG_INFO, "setting its partitions to %s, to suit its size", list);
	return mm_call_update(mm_owner_of(job), mm_digits_of(queued->job_id).text,
			      (const char *[]){ "partition", list, NULL }, MM_LOG_ONLY);
}

/*
 * The size for a pending job that ran out: the most that any of its partitions allows, up to
 * `wanted_bytes`. If that is more than it has, those that allow less are taken off its list. Slurm
 * would not keep the job out of them: it knows no retry-max, and adds CPUs for memory.
 */
static uint64_t partitions_narrow(const struct mm_job *job, const struct mm_answer *queued,
				  const struct mm_note *note, uint64_t wanted_bytes)
{
	uint64_t least_bytes = wanted_bytes;
	uint64_t most_bytes = 0;
	char best[LIST_SIZE] = "";
	char list[LIST_SIZE];

	if (!MM_COPY(list, queued->partition))
		return note->typed_bytes;
	for (char *rest = list; rest;) {
		const char *name = strsep(&rest, ",");
		uint64_t bytes = mm_min(room_bytes(job, *queued, name, note), wanted_bytes);

		if (bytes > most_bytes)
			MM_COPY(best, name);
		else if (bytes == most_bytes)
			MM_APPEND(best, ",%s", name);
		most_bytes = mm_max(most_bytes, bytes);
		least_bytes = mm_min(least_bytes, bytes);
	}
	if (most_bytes > mm_max(least_bytes, queued->request.bytes) &&
	    set_list(job, queued, best) < 0)
		return least_bytes;
	return most_bytes;
}

/* Give the job the list that it had as `queued`. */
static void partitions_restore(const struct mm_job *job, const struct mm_answer *queued)
{
	if (strchr(queued->partition, ','))
		set_list(job, queued, queued->partition);
}

/* Slurm's delay before a requeued job may start is two minutes by default. */
#define LOOKS 30
/* Well within that delay. */
#define LONGEST_CLEANUP_PAUSE 8

static bool waits_for_retry(const struct mm_job *job, const struct mm_answer *leader)
{
	return leader && mm_answer_is_in(leader, "PENDING") &&
	       leader->facts.restart_count == job->state->retry.attempt;
}

static bool is_cleaning_up(const struct mm_family *family, const struct mm_answer *leader)
{
	for (const struct mm_answer *part = family->jobs; part < family->jobs + family->count;
	     part++)
		if (mm_is_part_of(leader, part) && part->is_completing)
			return true;
	return false;
}

/* False unless our retry is to change this part's size. */
static bool find_change(const struct mm_job *job, const struct mm_answer *part,
			struct mm_change *change)
{
	change->before = part;
	return mm_note_find(part, &change->note) &&
	       change->note.retried_attempt == job->state->retry.attempt &&
	       change->note.previous_bytes > 0 && !*change->note.refusal;
}

/*
 * Whether the size came from the limits of the partition that the job ran in, and it lists others.
 * That partition may have left no room at all. In a heterogeneous job, the same note is also that
 * of a component that did not run out.
 */
static bool may_fit_elsewhere(const struct mm_job *job, const struct mm_answer *part,
			      struct mm_note *note)
{
	if (!strchr(part->partition, ',') || !mm_note_find(part, note) ||
	    note->retried_attempt != job->state->retry.attempt || note->cause != MM_CAUSE_MEMORY ||
	    part->request.bytes < note->typed_bytes)
		return false;
	if (note->previous_bytes > 0)
		return part->request.bytes == note->previous_bytes && !*note->refusal;
	return part->request.bytes == note->size_bytes && part->facts.het_job_id == MM_UNKNOWN;
}

static void grow_in_any_partition(const struct mm_job *job, struct mm_change *change)
{
	const struct mm_answer *part = change->before;
	struct mm_note *note = &change->note;
	uint64_t bytes = partitions_narrow(
		job, part, note,
		mm_retry_after_kill_bytes(part->request.bytes, note->typed_bytes, note->retries));
	struct mm_family family = { 0 };

	if (bytes <= part->request.bytes) {
		if (note->previous_bytes > 0)
			mm_change_undo(job, change, part, "its partitions allow no more");
		return;
	}
	note->previous_bytes = part->request.bytes;
	note->size_bytes = bytes;
	note->runs_on = false;
	*note->refusal = '\0';
	mm_await_family(&family, job, part->job_id);
	change->before = mm_family_find(&family, part->job_id);
	if (!change->before ||
	    mm_await_note_write(job, change->target, change->before, note, MM_LOG_ONLY) < 0 ||
	    mm_change_apply(job, change) < 0)
		partitions_restore(job, part);
	mm_family_release(&family);
}

/* If its size is no longer the old one, the user or another node has set it. */
static void grow_part(const struct mm_job *job, const struct mm_answer *part)
{
	const struct mm_digits id = mm_digits_of(part->job_id);
	struct mm_change change = { .target = id.text, .before = part };

	if (may_fit_elsewhere(job, part, &change.note))
		grow_in_any_partition(job, &change);
	else if (find_change(job, part, &change) &&
		 part->request.bytes == change.note.previous_bytes)
		mm_change_apply(job, &change);
}

/* `queued` is the part as it was before it grew, or NULL. */
static void undo_part(const struct mm_job *job, const struct mm_answer *part,
		      const struct mm_answer *queued)
{
	const struct mm_digits id = mm_digits_of(part->job_id);
	struct mm_change change = { .target = id.text };

	if (!find_change(job, part, &change) || part->request.bytes != change.note.size_bytes)
		return;
	mm_change_undo(job, &change, part, MM_NEVER_STARTS);
	if (queued && strcmp(queued->partition, part->partition) != 0)
		partitions_restore(job, queued);
}

/* Slurm accepts sizes that it can never start, as under a limit on billing. */
static void see_it_scheduled(const struct mm_job *job, const struct mm_family *queued)
{
	struct mm_family family = { 0 };
	enum mm_wait wait = MM_WAIT_UNEXAMINED;

	for (unsigned look = 0; look < LOOKS && wait == MM_WAIT_UNEXAMINED; look++) {
		const struct mm_answer *leader;

		mm_pause_for_scheduler(look);
		leader = mm_await_leader(&family, job);
		if (!waits_for_retry(job, leader))
			break;
		for (size_t i = 0; i < family.count; i++)
			if (mm_is_part_of(leader, &family.jobs[i]) && family.jobs[i].wait > wait)
				wait = family.jobs[i].wait;
		for (size_t i = 0; wait == MM_WAIT_FOR_EVER && i < family.count; i++)
			if (mm_is_part_of(leader, &family.jobs[i]))
				undo_part(job, &family.jobs[i],
					  mm_family_find(queued, family.jobs[i].job_id));
	}
	mm_family_release(&family);
}

int mm_grow_run(const void *argument)
{
	const struct mm_job *job = argument;
	struct mm_family family = { 0 };
	const struct mm_answer *leader;
	unsigned tries = 0;

	/* An earlier update would go into the old attempt's row in sacct. */
	do {
		mm_pause((unsigned)mm_min(tries++, LONGEST_CLEANUP_PAUSE));
		leader = mm_await_leader(&family, job);
	} while (waits_for_retry(job, leader) && is_cleaning_up(&family, leader));
	if (waits_for_retry(job, leader)) {
		for (size_t i = 0; i < family.count; i++)
			if (mm_is_part_of(leader, &family.jobs[i]))
				grow_part(job, &family.jobs[i]);
		mm_keep_output(job->state, job->state->retry.attempt, MM_KEEP_FINISH, MM_LOG_ONLY);
		see_it_scheduled(job, &family);
	} else {
		mm_log(MM_LOG_INFO, "not resized for its retry: it is no longer pending");
	}
	mm_family_release(&family);
	return EXIT_SUCCESS;
}
