#include "monitor/retry/grow.h"

#include "base/text.h"
#include "limits/retry.h"
#include "monitor/retry/keep-output.h"
#include "monitor/retry/plan.h"
#include "monitor/retry/resize.h"

#include <stdlib.h>
#include <string.h>

#define LIST_SIZE 4096

/* Slurm's delay before a requeued job may start is two minutes by default. */
#define LOOKS 30
/* Well within that delay. */
#define LONGEST_CLEANUP_PAUSE 8

static uint64_t headroom_bytes(const struct mm_job *job, struct mm_description queued,
			       const char *partition, const struct mm_retry_state *retry_state)
{
	const struct mm_state *state = job->state;
	struct mm_slurm_limits limits;

	queued.partition = partition;
	if (mm_plan_limits(job, &queued, *state->node_list ? state->node_list : state->record.name,
			   &limits, MM_LOG_ONLY) < 0)
		return retry_state->typed_bytes;
	return mm_plan_headroom(job, &queued, retry_state, &limits).bytes;
}

static int set_list(const struct mm_job *job, const struct mm_description *queued, const char *list)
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
static uint64_t narrow_partitions(const struct mm_job *job, const struct mm_description *queued,
				  const struct mm_retry_state *retry_state, uint64_t wanted_bytes)
{
	uint64_t least_bytes = wanted_bytes;
	uint64_t most_bytes = 0;
	char best[LIST_SIZE] = "";
	char list[LIST_SIZE];

	if (!MM_COPY(list, queued->partition))
		return retry_state->typed_bytes;
	for (char *rest = list; rest;) {
		const char *name = strsep(&rest, ",");
		uint64_t bytes =
			mm_min(headroom_bytes(job, *queued, name, retry_state), wanted_bytes);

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
static void restore_partitions(const struct mm_job *job, const struct mm_description *queued)
{
	if (strchr(queued->partition, ','))
		set_list(job, queued, queued->partition);
}

static bool waits_for_retry(const struct mm_job *job, const struct mm_description *leader)
{
	return leader && mm_description_is_in(leader, "PENDING") &&
	       leader->facts.restart_count == job->state->retry.attempt;
}

static bool is_cleaning_up(const struct mm_job_list *list, const struct mm_description *leader)
{
	for (const struct mm_description *part = list->jobs; part < list->jobs + list->count;
	     part++)
		if (mm_is_part_of(leader, part) && part->is_completing)
			return true;
	return false;
}

/* False unless our retry is to change this part's size. */
static bool find_change(const struct mm_job *job, const struct mm_description *part,
			struct mm_change *change)
{
	change->before = part;
	return mm_retry_state_find(part, &change->retry_state) &&
	       change->retry_state.retried_attempt == job->state->retry.attempt &&
	       change->retry_state.previous_bytes > 0 && !*change->retry_state.refusal;
}

/*
 * Whether the size came from the limits of the partition that the job ran in, and it lists others.
 * While it ran, Slurm showed only that one, which may have left no headroom at all. In a
 * heterogeneous job, the same retry state is also that of a component that did not run out.
 */
static bool may_fit_elsewhere(const struct mm_job *job, const struct mm_description *part,
			      struct mm_retry_state *retry_state)
{
	if (!strchr(part->partition, ',') || !mm_retry_state_find(part, retry_state) ||
	    retry_state->retried_attempt != job->state->retry.attempt ||
	    retry_state->cause != MM_CAUSE_MEMORY ||
	    (part->request.bytes < retry_state->typed_bytes &&
	     retry_state->size_bytes <= retry_state->typed_bytes))
		return false;
	if (retry_state->previous_bytes > 0)
		return part->request.bytes == retry_state->previous_bytes && !*retry_state->refusal;
	return part->request.bytes == retry_state->size_bytes &&
	       part->facts.het_job_id == MM_UNKNOWN;
}

static void grow_in_any_partition(const struct mm_job *job, struct mm_change *change)
{
	const struct mm_description *part = change->before;
	struct mm_retry_state *retry_state = &change->retry_state;
	/* A lowered job gets here only if it ran out with a loan of all its typed request. */
	uint64_t bytes = narrow_partitions(
		job, part, retry_state,
		mm_retry_after_kill_bytes(mm_max(part->request.bytes, retry_state->typed_bytes),
					  retry_state->typed_bytes, retry_state->retries));
	struct mm_job_list list = { 0 };

	if (bytes <= part->request.bytes) {
		if (retry_state->previous_bytes > 0)
			mm_change_undo(job, change, part, "its partitions allow no more");
		return;
	}
	retry_state->previous_bytes = part->request.bytes;
	retry_state->size_bytes = bytes;
	retry_state->runs_on = false;
	*retry_state->refusal = '\0';
	mm_await_job_list(&list, job, part->job_id);
	change->before = mm_job_list_find(&list, part->job_id);
	if (!change->before ||
	    mm_await_retry_state_write(job, change->target, change->before, retry_state,
				       MM_LOG_ONLY) < 0 ||
	    mm_change_apply(job, change) < 0)
		restore_partitions(job, part);
	mm_job_list_release(&list);
}

/* If its size is no longer the old one, the user or another node has set it. */
static void grow_part(const struct mm_job *job, const struct mm_description *part)
{
	const struct mm_digits id = mm_digits_of(part->job_id);
	struct mm_change change = { .target = id.text, .before = part };

	if (may_fit_elsewhere(job, part, &change.retry_state))
		grow_in_any_partition(job, &change);
	else if (find_change(job, part, &change) &&
		 part->request.bytes == change.retry_state.previous_bytes)
		mm_change_apply(job, &change);
}

/* `queued` is the part as it was before it grew, or NULL. */
static void undo_part(const struct mm_job *job, const struct mm_description *part,
		      const struct mm_description *queued)
{
	const struct mm_digits id = mm_digits_of(part->job_id);
	struct mm_change change = { .target = id.text };

	if (!find_change(job, part, &change) ||
	    part->request.bytes != change.retry_state.size_bytes)
		return;
	mm_change_undo(job, &change, part, MM_NEVER_STARTS);
	if (queued && strcmp(queued->partition, part->partition) != 0)
		restore_partitions(job, queued);
}

/* Slurm accepts sizes that it can never start, as under a limit on billing. */
static void see_it_scheduled(const struct mm_job *job, const struct mm_job_list *queued)
{
	struct mm_job_list list = { 0 };
	enum mm_wait wait = MM_WAIT_UNEXAMINED;

	for (unsigned look = 0; look < LOOKS && wait == MM_WAIT_UNEXAMINED; look++) {
		const struct mm_description *leader;

		mm_pause_for_scheduler(look);
		leader = mm_await_leader(&list, job);
		if (!waits_for_retry(job, leader))
			break;
		for (size_t i = 0; i < list.count; i++)
			if (mm_is_part_of(leader, &list.jobs[i]) && list.jobs[i].wait > wait)
				wait = list.jobs[i].wait;
		for (size_t i = 0; wait == MM_WAIT_FOR_EVER && i < list.count; i++)
			if (mm_is_part_of(leader, &list.jobs[i]))
				undo_part(job, &list.jobs[i],
					  mm_job_list_find(queued, list.jobs[i].job_id));
	}
	mm_job_list_release(&list);
}

int mm_grow_run(const void *argument)
{
	const struct mm_job *job = argument;
	struct mm_job_list list = { 0 };
	const struct mm_description *leader;
	unsigned tries = 0;

	/* An earlier update would go into the old attempt's row in sacct. */
	do {
		mm_pause((unsigned)mm_min(tries++, LONGEST_CLEANUP_PAUSE));
		leader = mm_await_leader(&list, job);
	} while (waits_for_retry(job, leader) && is_cleaning_up(&list, leader));
	if (waits_for_retry(job, leader)) {
		for (size_t i = 0; i < list.count; i++)
			if (mm_is_part_of(leader, &list.jobs[i]))
				grow_part(job, &list.jobs[i]);
		mm_keep_output(job->state, job->state->retry.attempt, MM_KEEP_FINISH, MM_LOG_ONLY);
		see_it_scheduled(job, &list);
	} else {
		mm_log(MM_LOG_INFO, "not resized for its retry: it is no longer pending");
	}
	mm_job_list_release(&list);
	return EXIT_SUCCESS;
}
