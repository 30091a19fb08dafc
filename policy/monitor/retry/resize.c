#include "monitor/retry/resize.h"

#include "base/text.h"
#include "monitor/retry/calls.h"

#include <inttypes.h>
#include <string.h>

static bool has_same_cpus(const struct mm_description *a, const struct mm_description *b)
{
	return a->request.cpus == b->request.cpus &&
	       a->request.cpus_per_task == b->request.cpus_per_task;
}

/* A job that the change was for, and that is still pending; or NULL. */
static const struct mm_description *read_back(struct mm_job_list *list, const struct mm_job *own,
					      const struct mm_change *change)
{
	bool is_range = strchr(change->target, '_');

	mm_await_job_list(list, own,
			  is_range ? own->state->record.job.array_job_id : change->before->job_id);
	for (const struct mm_description *job = list->jobs; job < list->jobs + list->count; job++) {
		struct mm_retry_state retry_state;

		mm_retry_state_find(job, &retry_state);
		if (mm_description_is_in(job, "PENDING") &&
		    (is_range || job->job_id == change->before->job_id) &&
		    job->facts.restart_count == change->before->facts.restart_count &&
		    retry_state.size_bytes == change->retry_state.size_bytes &&
		    retry_state.previous_bytes == change->retry_state.previous_bytes)
			return job;
	}
	return NULL;
}

/* The retry state of a lowered job that was sent back to its typed request instead. */
static void record_return(const struct mm_job *job, const struct mm_change *change,
			  struct mm_retry_state *retry_state)
{
	struct mm_job_list list = { 0 };
	const struct mm_description *now = read_back(&list, job, change);

	/* For a retry, that is as good as the size that failed. */
	if (now && now->request.bytes >= retry_state->typed_bytes &&
	    (mm_retry_state_has_rerun(retry_state) ||
	     retry_state->size_bytes == retry_state->typed_bytes)) {
		retry_state->size_bytes = retry_state->typed_bytes;
		*retry_state->refusal = '\0';
	} else if (now) {
		retry_state->previous_bytes = now->request.bytes;
	}
	mm_job_list_release(&list);
}

void mm_change_undo(const struct mm_job *job, const struct mm_change *change,
		    const struct mm_description *now, const char *reason)
{
	struct mm_retry_state retry_state = change->retry_state;
	uint64_t bytes = mm_max(retry_state.previous_bytes, retry_state.typed_bytes);
	bool lost_cpus = !has_same_cpus(now, change->before);
	struct mm_error error;
	int result = 0;

	MM_COPY(retry_state.refusal, reason);
	if (!mm_retry_state_has_rerun(&retry_state) &&
	    retry_state.size_bytes < retry_state.typed_bytes)
		retry_state.obstacle = MM_OBSTACLE_UNDONE;
	if (lost_cpus || now->request.bytes != bytes ||
	    now->request.is_per_cpu != change->before->request.is_per_cpu)
		result = mm_call_resize(mm_owner_of(job), change->target, change->before, bytes,
					lost_cpus, &error);
	mm_log(MM_LOG_WARNING, "job %.64s was not resized: %s%s%s", change->target, reason,
	       result < 0 ? "; nor was it restored: " : "", result < 0 ? error.text : "");
	if (bytes != retry_state.previous_bytes)
		record_return(job, change, &retry_state);
	mm_await_retry_state_write(job, change->target, now, &retry_state, &error);
}

static int check(const struct mm_change *change, const struct mm_description *now,
		 struct mm_error *error)
{
	const struct mm_description *before = change->before;
	const struct mm_retry_state *retry_state = &change->retry_state;
	/* Any CPUs that MaxMemPerCPU adds on the way back came with the typed request too. */
	bool is_going_back = retry_state->previous_bytes < retry_state->size_bytes &&
			     retry_state->size_bytes <= retry_state->typed_bytes;

	if (!has_same_cpus(now, before) && !is_going_back)
		return mm_fail(error, "it would have changed the CPUs");
	if (strcmp(now->partition, before->partition) != 0)
		return mm_fail(error, "it changed the partition");
	if (now->request.bytes != change->retry_state.size_bytes ||
	    now->request.is_per_cpu != before->request.is_per_cpu)
		return mm_fail(error, "it was read back as %" PRIu64 "M",
			       now->request.bytes / MM_MIB);
	return 0;
}

int mm_change_apply(const struct mm_job *job, const struct mm_change *change)
{
	const struct mm_description *before = change->before;
	const struct mm_description *now = before;
	struct mm_job_list list = { 0 };
	struct mm_error error;
	struct mm_error refusal;
	int sent = -1;
	int result = -1;

	/* slurmctld may have been away, so a failed call that changed nothing is made again. */
	for (unsigned tries = 0; tries < MM_CALL_TRIES && sent < 0 && result < 0 &&
				 now->request.bytes == before->request.bytes;
	     tries++) {
		sent = mm_call_resize(mm_owner_of(job), change->target, before,
				      change->retry_state.size_bytes, false, &refusal);
		now = read_back(&list, job, change);
		result = now ? check(change, now, &error) : 0;
	}
	if (result < 0)
		mm_change_undo(job, change, now, sent < 0 ? refusal.text : error.text);
	else if (now)
		mm_log(MM_LOG_INFO, "job %.200s now asks for %s instead of %s", change->target,
		       mm_size_option(now->request.bytes).text,
		       mm_size_option(before->request.bytes).text);
	else
		mm_log(MM_LOG_INFO, "job %.200s was no longer pending after it was resized",
		       change->target);
	mm_job_list_release(&list);
	return result;
}
