#include "monitor/auto/grow.h"

#include "monitor/auto/keep-output.h"
#include "monitor/auto/plan.h"
#include "monitor/auto/resize.h"
#include "slurm/note.h"

#include <stdlib.h>
#include <string.h>

/* Slurm's delay before a requeued job may start is two minutes by default. */
#define LOOKS 30
#define FIRST_LOOK_PAUSE 5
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

/* While it ran, the job showed one partition. Now it may list others, with lower limits. */
static bool fit_other_partitions(const struct mm_job *job, struct mm_change *change)
{
	const struct mm_state *state = job->state;
	struct mm_slurm_limits limits;
	struct mm_error error;
	uint64_t bytes = change->note.typed_bytes;

	if (!strchr(change->before->partition, ','))
		return true;
	if (mm_plan_limits(job, change->before,
			   *state->node_list ? state->node_list : state->record.name, &limits,
			   &error) == 0)
		bytes = mm_plan_room(job, change->before, &change->note, &limits).bytes;
	if (bytes <= change->note.previous_bytes) {
		mm_change_undo(job, change, change->before,
			       "another of its partitions allows no more");
		return false;
	}
	if (bytes >= change->note.size_bytes)
		return true;
	change->note.size_bytes = bytes;
	return mm_await_note_write(job, change->target, change->before, &change->note, &error) == 0;
}

/* If its size is no longer the old one, the user or another node has set it. */
static void grow_part(const struct mm_job *job, const struct mm_answer *part)
{
	const struct mm_digits id = mm_digits_of(part->job_id);
	struct mm_change change = { .target = id.text };

	if (find_change(job, part, &change) && part->request.bytes == change.note.previous_bytes &&
	    fit_other_partitions(job, &change))
		mm_change_apply(job, &change);
}

static void shrink_part(const struct mm_job *job, const struct mm_answer *part)
{
	const struct mm_digits id = mm_digits_of(part->job_id);
	struct mm_change change = { .target = id.text };

	if (find_change(job, part, &change) && part->request.bytes == change.note.size_bytes)
		mm_change_undo(job, &change, part, "the job could never have started with it");
}

static void each_part(const struct mm_job *job, const struct mm_family *family,
		      const struct mm_answer *leader,
		      void (*visit)(const struct mm_job *job, const struct mm_answer *part))
{
	for (const struct mm_answer *part = family->jobs; part < family->jobs + family->count;
	     part++)
		if (mm_is_part_of(leader, part))
			visit(job, part);
}

/* Slurm accepts sizes that it can never start, as under a limit on billing. */
static void see_it_scheduled(const struct mm_job *job, struct mm_family *family)
{
	for (unsigned look = 0; look < LOOKS; look++) {
		const struct mm_answer *leader;
		enum mm_wait wait = MM_WAIT_UNEXAMINED;

		mm_pause(FIRST_LOOK_PAUSE + 2 * look);
		leader = mm_await_leader(family, job);
		if (!waits_for_retry(job, leader))
			return;
		for (size_t i = 0; i < family->count; i++)
			if (mm_is_part_of(leader, &family->jobs[i]) && family->jobs[i].wait > wait)
				wait = family->jobs[i].wait;
		if (wait == MM_WAIT_FOR_EVER)
			each_part(job, family, leader, shrink_part);
		if (wait != MM_WAIT_UNEXAMINED)
			return;
	}
}

int mm_grow_run(const void *argument)
{
	const struct mm_job *job = argument;
	struct mm_family family = { 0 };
	const struct mm_answer *leader;
	struct mm_error ignored;
	unsigned tries = 0;

	/* An earlier update would go into the old attempt's row in sacct. */
	do {
		mm_pause((unsigned)mm_min(tries++, LONGEST_CLEANUP_PAUSE));
		leader = mm_await_leader(&family, job);
	} while (waits_for_retry(job, leader) && is_cleaning_up(&family, leader));
	if (waits_for_retry(job, leader)) {
		each_part(job, &family, leader, grow_part);
		mm_keep_output(job->state, job->state->retry.attempt, MM_KEEP_FINISH, &ignored);
		see_it_scheduled(job, &family);
	}
	mm_family_release(&family);
	return EXIT_SUCCESS;
}
