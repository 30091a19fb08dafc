#include "monitor/after/after.h"

#include "base/log.h"
#include "base/text.h"
#include "clock.h"
#include "host/subprocess.h"
#include "monitor/after/members.h"
#include "publish/collect.h"
#include "publish/migration.h"
#include "publish/queue.h"
#include "sizing/history.h"
#include "store/layout.h"
#include "store/locks.h"
#include "store/pending.h"
#include "store/prune.h"
#include "store/records.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIMIT_MS 3600000
/* Publishing waits for this. */
#define LEARN_LIMIT_MS 120000
/* While jobs keep ending, this lets a batch fill up. */
#define BATCH_PAUSE_MS 2000
#define LEFT_TO_NODE_SECONDS 120

/* Each is lengthened by up to a quarter, so that an array's members do not come all at once. */
static const int pauses_ms[] = { 1500, 4000, 8000, 12000, 16000 };

enum progress { FINISHED, LACKS_NODES, UNPUBLISHED };

struct aftermath {
	const struct mm_job *job;
	const struct mm_publisher *publisher;
};

static int learn(const void *argument)
{
	const struct mm_job *job = argument;
	struct mm_attempts all = { 0 };
	const struct mm_job_record *record =
		mm_store_load_own(&job->site.store, &job->state->record, MM_TOTALS, &all);
	struct mm_error error;

	if (!record)
		mm_log(MM_LOG_WARNING,
		       "auto learns nothing from this job, since its record cannot be read back");
	else if (mm_history_add(&job->site.store, record, &error) < 0)
		mm_log(MM_LOG_WARNING, "this job is missing from its history: %s", error.text);
	if (record)
		mm_members_size(job, record);
	mm_attempts_release(&all);
	return EXIT_SUCCESS;
}

/* Only `auto` calls slurmctld here, and so needs a time limit. */
static void learn_in_subprocess(const struct mm_job *job)
{
	struct mm_subprocess subprocess;

	if (mm_subprocess_start(&subprocess, LEARN_LIMIT_MS, learn, job) < 0) {
		mm_log(MM_LOG_WARNING,
		       "auto learns nothing from this job: cannot start a process: %m");
		return;
	}
	if (!mm_subprocess_wait(&subprocess))
		mm_log(MM_LOG_WARNING,
		       "auto may not have sized this job's array: it crashed, or waited %d s for "
		       "slurmctld or the store",
		       LEARN_LIMIT_MS / 1000);
	mm_subprocess_clear(&subprocess);
}

static void learn_if_lead(const struct mm_job *job)
{
	const struct mm_state *state = job->state;
	bool is_auto = state->sample.has_spec && state->sample.limits.spec.model == MM_MODEL_AUTO;

	if (!state->launch.is_lead)
		return;
	if (!state->launch.has_final_step || !state->sample.has_spec)
		mm_log(is_auto ? MM_LOG_INFO : MM_LOG_DEBUG,
		       "this job joins no history, since only those of sbatch and srun do");
	else if (is_auto)
		learn_in_subprocess(job);
	else
		learn(job);
}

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

/*
 * Compare the store's token with the one that Slurm has. If nothing is to be written, `item` says
 * why. Slurm's comment can describe only the last attempt.
 */
static enum progress review(const struct mm_job *job, const struct mm_token *published,
			    bool field_is_taken, struct mm_publication *item)
{
	struct mm_attempts all = { 0 };
	const struct mm_job_record *record =
		mm_store_load_own(&job->site.store, &job->state->record, MM_TOTALS, &all);
	enum progress progress = FINISHED;

	if (!record || record != &all.attempts[all.count - 1]) {
		item->job.facts = job->state->record.job;
		item->outcome = MM_NOT_YET;
		item->reason = record ? "the job has a later attempt" : "its record cannot be read";
		mm_attempts_release(&all);
		return FINISHED;
	}
	*item = mm_publication_of(record);
	item->reason = mm_token_why_none(&job->site, record);
	if (item->reason) {
		item->outcome = MM_NOTHING_PENDING;
	} else if (field_is_taken) {
		item->outcome = MM_FIELD_TAKEN;
		item->reason = MM_OTHER_TEXT;
	} else if (strcmp(item->job.new_comment, published->text) == 0) {
		item->outcome = MM_PUBLISHED;
		item->reason = "slurmctld has it";
		progress = record->reported_nodes < record->node_count ? LACKS_NODES : FINISHED;
	} else {
		progress = UNPUBLISHED;
	}
	mm_attempts_release(&all);
	return progress;
}

/* Does nothing if another monitor holds the lock. After a failure, another may do better. */
static void publish_queued_jobs(const struct mm_job *job, struct mm_error *error)
{
	const char *cluster = job->state->record.job.cluster;
	int lock_fd = mm_queue_lock(&job->site.store, cluster);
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

/* False if it gave up. */
static bool publish(const struct mm_job *job, struct mm_token published, bool field_is_taken)
{
	const struct mm_store *store = &job->site.store;
	const struct mm_job_key key = mm_job_key_of(&job->state->record.job);
	struct mm_error error = { "slurmdbd does not have the job's end, or the queue is busy" };
	struct mm_publication item;
	enum progress progress = review(job, &published, field_is_taken, &item);

	if (progress == UNPUBLISHED)
		mm_token_log(MM_LOG_DEBUG, key,
			     "is queued for slurmdbd: slurmctld does not have it");
	else
		mm_publish_conclude(&job->site, &item);
	for (size_t i = 0; progress != FINISHED && i < MM_COUNT(pauses_ms); i++) {
		if (progress == UNPUBLISHED && mm_queue_add(store, key, &error) < 0)
			break;
		poll(NULL, 0,
		     pauses_ms[i] + (int)((mm_now_ms() + key.job_id * 7919) %
					  (uint64_t)(pauses_ms[i] / 4)));
		if (progress == UNPUBLISHED && mm_is_pending(store, key))
			publish_queued_jobs(job, &error);
		if (!mm_is_pending(store, key))
			MM_COPY(published.text, item.job.new_comment);
		progress = review(job, &published, field_is_taken, &item);
	}
	if (progress == UNPUBLISHED)
		mm_token_log(MM_LOG_INFO, key,
			     "is put off until a later pruning or mem-model collect: %s",
			     error.text);
	else if (progress == LACKS_NODES)
		mm_token_log(MM_LOG_INFO, key,
			     "may be too low: a node has not saved the job's end");
	return progress != UNPUBLISHED;
}

static void publish_if_lead(const struct mm_job *job, const struct mm_publisher *publisher)
{
	const struct mm_store *store = &job->site.store;
	const struct mm_job_key key = mm_job_key_of(&job->state->record.job);

	if (!job->state->launch.is_lead) {
		mm_migrate_partial(store, key);
	} else if (job->state->retry.is_requeued) {
		mm_token_log(MM_LOG_DEBUG, key, "is put off until the job's last attempt");
	} else if (is_left_to_another_node(job)) {
		mm_token_log(MM_LOG_DEBUG, key, "is left to another of the job's nodes");
	} else if (!publish(job, publisher->published, publisher->comment == MM_COMMENT_TAKEN)) {
		/* While Slurm fails, that list only grows. */
		mm_unpublished_add(key);
		return;
	}
	mm_unpublished_prune(store);
}

/* If it is this node's turn: publish the jobs that others left, and prune. */
static void prune_if_due(const struct mm_job *job)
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

static int run(const void *argument)
{
	const struct aftermath *aftermath = argument;
	const struct mm_job *job = aftermath->job;

	if (mm_store_enter(&job->site.store, MM_LOG_ONLY) < 0)
		return EXIT_FAILURE;
	learn_if_lead(job);
	publish_if_lead(job, aftermath->publisher);
	prune_if_due(job);
	return EXIT_SUCCESS;
}

void mm_after_job(const struct mm_job *job, const struct mm_publisher *publisher)
{
	if (mm_job_has_started(job) && !job->state->launch.is_standalone && !job->site.is_broken)
		mm_subprocess_run(LIMIT_MS, run, &(struct aftermath){ job, publisher });
}
