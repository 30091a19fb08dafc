#include "monitor/auto/partitions.h"

#include "core/text.h"
#include "monitor/auto/plan.h"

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

/* Slurm would not keep the job out of them: it knows no retry-max, and adds CPUs for memory. */
uint64_t mm_partitions_narrow(const struct mm_job *job, const struct mm_answer *queued,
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

void mm_partitions_restore(const struct mm_job *job, const struct mm_answer *queued)
{
	if (strchr(queued->partition, ','))
		set_list(job, queued, queued->partition);
}
