#include "monitor/save/publish-late.h"

#include "accounting/collect.h"
#include "clock.h"
#include "store/load.h"
#include "store/locks.h"
#include "store/pending.h"
#include "store/publish-queue.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* Each is lengthened by up to a quarter, so that an array's members do not come all at once. */
static const int pauses_ms[] = { 1500, 4000, 8000, 12000, 16000 };

/* While jobs keep ending, this lets a batch fill up. */
#define BATCH_PAUSE_MS 2000

enum progress { FINISHED, LACKS_NODES, UNPUBLISHED };

/* Under salloc, every step has a lead node. Without a shared lock, step 0's publishes. */
static bool is_left_to_another_node(const struct mm_job *job)
{
	const struct mm_node_record *own = &job->state->record;
	const struct mm_launch *launch = &job->state->launch;
	enum mm_lock_result lock = MM_LOCK_ACQUIRED;

	if (!launch->has_final_step && own->job.node_count > 1)
		lock = mm_lock_take(&job->site.store, own, "publish", 1);
	if (lock == MM_LOCK_UNKNOWN && !launch->led_first_step)
		mm_pending_remove(&job->site.store, mm_job_key_of(&own->job));
	return lock == MM_LOCK_BUSY || (lock == MM_LOCK_UNKNOWN && !launch->led_first_step);
}

/* Sets `token` to what the job should have. Slurm's comment can describe only the last attempt. */
static enum progress review(const struct mm_job *job, const struct mm_token *published,
			    bool field_is_taken, struct mm_token *token)
{
	const struct mm_store *store = &job->site.store;
	struct mm_attempts all = { 0 };
	const struct mm_job_record *record =
		mm_store_load_own(store, &job->state->record, MM_TOTALS, &all);
	enum progress progress = FINISHED;

	if (record && record == &all.attempts[all.count - 1]) {
		*token = mm_token_of(record);
		if (field_is_taken || !mm_publish_is_wanted(&job->site, record))
			progress = FINISHED;
		else if (strcmp(token->text, published->text) != 0)
			progress = UNPUBLISHED;
		else if (record->reported_nodes < record->node_count)
			progress = LACKS_NODES;
		if (progress != UNPUBLISHED)
			mm_publish_close(store, mm_job_key_of(&record->facts),
					 record->reported_nodes < record->facts.node_count);
	}
	mm_attempts_release(&all);
	return progress;
}

/* Does nothing if another monitor holds the lock. After a failure, another may do better. */
static void publish_queued_jobs(const struct mm_job *job, struct mm_error *error)
{
	const char *cluster = job->state->record.job.cluster;
	int lock_fd = mm_publish_queue_lock(&job->site.store, cluster);
	bool may_grow = lock_fd >= 0;

	while (may_grow) {
		struct mm_collection collection = { .site = &job->site,
						    .squeue = job->state->launch.squeue,
						    .cluster = cluster,
						    .max_jobs = MM_UNLIMITED };
		size_t count = mm_collect_queued(&collection);

		if (collection.jobs[MM_SLURM_FAILED] > 0)
			*error = collection.failure;
		may_grow = count > 1 && collection.jobs[MM_SLURM_FAILED] == 0;
		if (may_grow)
			poll(NULL, 0, BATCH_PAUSE_MS);
	}
	if (lock_fd >= 0)
		close(lock_fd);
}

bool mm_publish_late(const struct mm_job *job, struct mm_token published, bool field_is_taken)
{
	const struct mm_store *store = &job->site.store;
	const struct mm_job_key key = mm_job_key_of(&job->state->record.job);
	struct mm_error error = {
		"slurmdbd does not have its end yet, or a node has not reported"
	};
	enum progress progress;
	struct mm_token token;

	if (is_left_to_another_node(job))
		return true;
	progress = review(job, &published, field_is_taken, &token);
	for (size_t i = 0; progress != FINISHED && i < MM_COUNT(pauses_ms); i++) {
		if (progress == UNPUBLISHED && mm_pending_add(store, key, &error) < 0)
			break;
		if (progress == UNPUBLISHED)
			mm_publish_queue_add(store, key);
		poll(NULL, 0,
		     pauses_ms[i] + (int)((mm_now_ms() + key.job_id * 7919) %
					  (uint64_t)(pauses_ms[i] / 4)));
		if (progress == UNPUBLISHED && mm_is_pending(store, key))
			publish_queued_jobs(job, &error);
		if (!mm_is_pending(store, key))
			published = token;
		progress = review(job, &published, field_is_taken, &token);
	}
	if (progress != FINISHED)
		mm_log(MM_LOG_INFO, "the token is left to another node or to mem-model collect: %s",
		       error.text);
	return progress != UNPUBLISHED;
}
