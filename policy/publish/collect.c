#include "publish/collect.h"

#include "host/subprocess.h"
#include "publish/migration.h"
#include "publish/queue.h"
#include "store/live.h"
#include "store/pending.h"
#include "store/records.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <time.h>

#define STORE_LIMIT_MS 5000
#define MAX_FAILURES 2
/* A running step is saved at least hourly, so after this its node may have died. */
#define STALE_SECONDS 7200
/* By then slurmdbd has purged the job, or will never hear of it. */
#define GIVE_UP_SECONDS (UINT64_C(30) * 86400)

struct batch {
	struct mm_collection *collection;
	size_t count;
	struct mm_publication list[MM_PUBLISH_BATCH];
};

static uint64_t seconds_since(uint64_t saved_time)
{
	return mm_sub_sat((uint64_t)time(NULL), saved_time);
}

static void give_up(struct mm_collection *collection, struct mm_job_key key, const char *reason)
{
	mm_token_log(MM_LOG_WARNING, key, "is given up: %s", reason);
	mm_pending_remove(&collection->site->store, key);
	collection->jobs[MM_NOTHING_PENDING]++;
}

static void conclude(struct mm_collection *collection, const struct mm_publication *item)
{
	if (item->outcome == MM_NOT_YET && seconds_since(item->saved_time) > GIVE_UP_SECONDS) {
		give_up(collection, mm_job_key_of(&item->job.facts),
			"after 30 days, slurmdbd still lacks the job's end or does not take it");
		return;
	}
	if (item->outcome == MM_PUBLISHED && item->lacks_end)
		mm_token_log(MM_LOG_INFO, mm_job_key_of(&item->job.facts),
			     "has the last saved figures, since its node saved no end");
	mm_publish_conclude(collection->site, item);
	collection->jobs[item->outcome]++;
}

static void publish_some(struct mm_collection *collection, struct mm_publication *list,
			 size_t count)
{
	if (collection->failures_in_a_row >= MAX_FAILURES) {
		for (size_t i = 0; i < count; i++) {
			list[i].outcome = MM_SLURM_FAILED;
			list[i].reason = "Slurm has just failed for other jobs";
		}
	} else if (mm_publish_ended(collection->site, collection->squeue, list, count,
				    &collection->failure) < 0) {
		collection->failures_in_a_row++;
	} else {
		collection->failures_in_a_row = 0;
	}
	for (size_t i = 0; i < count; i++)
		conclude(collection, &list[i]);
}

static int by_cluster(const void *left, const void *right)
{
	const struct mm_publication *a = left;
	const struct mm_publication *b = right;

	return strcmp(a->job.facts.cluster, b->job.facts.cluster);
}

static void flush(struct batch *batch)
{
	struct mm_publication *list = batch->list;

	qsort(list, batch->count, sizeof(*list), by_cluster);
	for (size_t first = 0, end = 1; first < batch->count; end++) {
		if (end < batch->count && by_cluster(&list[first], &list[end]) == 0)
			continue;
		publish_some(batch->collection, &list[first], end - first);
		first = end;
	}
	batch->count = 0;
}

static void add_attempt(struct batch *batch, const struct mm_job_record *job)
{
	struct mm_collection *collection = batch->collection;
	struct mm_publication item = mm_publication_of(job);
	const struct mm_job_key key = mm_job_key_of(&job->facts);
	bool has_end = job->end_time != MM_UNKNOWN;

	if (seconds_since(job->saved_time) <
	    (has_end ? collection->quiet_seconds : STALE_SECONDS)) {
		if (has_end)
			mm_token_log(MM_LOG_DEBUG, key, "is left to its node: it has just ended");
		collection->jobs[MM_NOT_YET]++;
		return;
	}
	item.reason = mm_token_why_none(collection->site, job);
	if (item.reason)
		conclude(collection, &item);
	else
		batch->list[batch->count++] = item;
}

/* Keep an unreadable job pending: the error may be temporary, or the format newer. */
static bool may_yet_be_read(const struct mm_store *store, struct mm_job_key key)
{
	char folder[PATH_MAX];
	struct stat status;

	mm_store_name_folder(store, key, folder);
	if (stat(folder, &status) < 0)
		return errno != ENOENT;
	return (uint64_t)status.st_mtime + GIVE_UP_SECONDS > mm_store_time(store);
}

/* sacctmgr can modify only a job's last attempt. */
static void add_job(struct mm_job_key key, void *data)
{
	struct batch *batch = data;
	struct mm_collection *collection = batch->collection;
	const struct mm_store *store = &collection->site->store;
	struct mm_attempts all = { 0 };

	if (mm_store_load(store, key, MM_TOTALS, &all, stderr, MM_LOG_ONLY) < 0 ||
	    (all.count == 0 && may_yet_be_read(store, key))) {
		mm_token_log(MM_LOG_DEBUG, key,
			     "is put off until the next pruning: its record cannot be read");
		collection->jobs[MM_NOT_YET]++;
	} else if (all.count > 0) {
		add_attempt(batch, &all.attempts[all.count - 1]);
	} else {
		give_up(collection, key, "its record is gone, or has been unreadable for 30 days");
	}
	mm_attempts_release(&all);
	if (batch->count == MM_PUBLISH_BATCH)
		flush(batch);
}

static bool add_pending_job(struct mm_job_links list, struct mm_job_key key, void *data)
{
	const struct mm_collection *collection = ((struct batch *)data)->collection;

	(void)list;
	if (!collection->cluster || strcmp(key.cluster, collection->cluster) == 0)
		add_job(key, data);
	return collection->jobs[MM_PUBLISHED] < collection->max_jobs;
}

void mm_collect_prepare(const struct mm_store *store, bool early)
{
	struct mm_error error;

	mm_migrate_checks(store);
	if (mm_queue_reopen(store, early, &error) < 0)
		mm_log(MM_LOG_WARNING, "published tokens are not checked: %s", error.text);
}

int mm_collect(struct mm_collection *collection, struct mm_error *error)
{
	struct batch batch = { .collection = collection };
	int result = mm_job_links_each(mm_pending_list(&collection->site->store), add_pending_job,
				       &batch, error);

	flush(&batch);
	if (collection->jobs[MM_SLURM_FAILED] > 0)
		mm_log(MM_LOG_WARNING,
		       "tokens put off until the next pruning or mem-model collect: %" PRIu64
		       "; %s",
		       collection->jobs[MM_SLURM_FAILED], collection->failure.text);
	return result;
}

size_t mm_collect_queued(struct mm_collection *collection)
{
	struct batch batch = { .collection = collection };
	size_t count =
		mm_queue_take(&collection->site->store, collection->cluster, add_job, &batch);

	flush(&batch);
	return count;
}

static const struct mm_store live_folder = { .path = MM_LIVE_DIR };
static const struct mm_job_links unpublished = { &live_folder, ".unpublished", "" };

void mm_unpublished_add(struct mm_job_key key)
{
	int store_uid = setfsuid(0);

	mm_job_links_add(unpublished, key, MM_LOG_ONLY);
	setfsuid((uid_t)store_uid);
}

/* The store is read as store-user, and the list is root's. */
static bool remove_if_published(struct mm_job_links link, struct mm_job_key key, void *store)
{
	bool is_pending = mm_store_enter(store, MM_LOG_ONLY) < 0 || mm_is_pending(store, key);

	setfsuid(0);
	if (!is_pending)
		mm_job_links_remove(link, key);
	return true;
}

void mm_unpublished_prune(const struct mm_store *store)
{
	int store_uid = setfsuid(0);

	mm_job_links_each(unpublished, remove_if_published, (void *)store, MM_LOG_ONLY);
	setfsuid((uid_t)store_uid);
	mm_subprocess_rearm_pdeathsig();
}

static int remove_published(const void *store)
{
	mm_unpublished_prune(store);
	return EXIT_SUCCESS;
}

static bool count_job(struct mm_job_links link, struct mm_job_key key, void *count)
{
	(void)link;
	(void)key;
	++*(uint64_t *)count;
	return true;
}

static uint64_t count_listed(void)
{
	uint64_t count = 0;

	mm_job_links_each(unpublished, count_job, &count, MM_LOG_ONLY);
	return count;
}

uint64_t mm_unpublished_count(const struct mm_store *store)
{
	if (count_listed() == 0)
		return 0;
	mm_subprocess_run(STORE_LIMIT_MS, remove_published, store);
	return count_listed();
}
