#include "monitor/save/recall.h"

#include "store/history.h"
#include "store/load.h"

/* From here, a kill on another node looks like any other failure. */
static bool was_killed_elsewhere(const struct mm_store *store, const struct mm_node_record *own)
{
	struct mm_attempts all = { 0 };
	const struct mm_job_record *job =
		own->job.node_count == 1 ? NULL : mm_store_load_own(store, own, MM_TOTALS, &all);
	bool was_killed = job && job->ran_out;

	mm_attempts_release(&all);
	return was_killed;
}

bool mm_recall(const struct mm_store *store, const struct mm_node_record *own)
{
	struct mm_node_record alone = *own;
	struct mm_run entry;
	struct mm_history history;
	struct mm_job_record job;

	if (!own->submission || own->end_time == MM_UNKNOWN)
		return false;
	/* The other nodes may not have reported yet, which says nothing of how the job ended. */
	alone.job.node_count = 1;
	alone.ran_out |= own->failed && was_killed_elsewhere(store, own);
	job = mm_job_record_of(&alone);
	if (!mm_run_of(&job, &entry))
		return false;
	mm_history_read(store, own->job.cluster, own->job.uid, entry.key, &history);
	own->submission->past = mm_history_past_of(&history, &entry);
	for (size_t i = 0; i < history.count; i++)
		if (history.entries[i].failed_bytes > 0)
			return true;
	return false;
}
