#include "monitor/save/recall.h"

#include "store/history.h"

void mm_recall(const struct mm_store *store, const struct mm_node_record *own)
{
	struct mm_node_record alone = *own;
	struct mm_history_entry entry;
	struct mm_history history;
	struct mm_job_record job;

	if (!own->submission || own->end_time == MM_UNKNOWN)
		return;
	/* The other nodes may not have reported yet, which says nothing of how the job ended. */
	alone.job.node_count = 1;
	job = mm_job_record_of(&alone);
	if (!mm_history_entry_of(&job, &entry))
		return;
	mm_history_read(store, own->job.cluster, own->job.uid, entry.key, &history);
	own->submission->past = mm_history_past_of(&history, &entry);
}
