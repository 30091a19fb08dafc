#include "monitor/save/prune.h"

#include "accounting/collect.h"
#include "clock.h"
#include "store/prune-schedule.h"
#include "store/prune.h"

#include <unistd.h>

#define LEFT_TO_NODE_SECONDS 120

void mm_prune_if_due(const struct mm_job *job)
{
	const struct mm_store *store = &job->site.store;
	struct mm_collection collection = { .site = &job->site,
					    .squeue = job->state->launch.squeue,
					    .cluster = job->state->record.job.cluster,
					    .max_jobs = MM_PUBLISH_BATCH,
					    .quiet_seconds = LEFT_TO_NODE_SECONDS };
	uint64_t began_ms = mm_now_ms();
	struct mm_pruning pruning;
	struct mm_error error;

	/* The node may have its next job already. */
	(void)!nice(19);
	if (!mm_prune_claim(store))
		return;
	mm_collect_prepare(store, false);
	if (mm_collect(&collection, &error) < 0 ||
	    ((store->max_size_bytes != MM_UNLIMITED || store->max_age_seconds != MM_UNLIMITED) &&
	     mm_store_prune(store, &pruning, &error) < 0))
		mm_log(MM_LOG_WARNING, "the store is not fully pruned: %s", error.text);
	mm_prune_release(store, mm_now_ms() - began_ms);
}
