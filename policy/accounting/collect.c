#include "accounting/collect.h"

#include "store/folders.h"
#include "store/load.h"
#include "store/pending.h"
#include "store/publish-queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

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

/* A node that saved while the batch was under way did not know to make the job pending again. */
static void reopen_if_changed(const struct mm_store *store, const struct mm_commented_job *job)
{
	const struct mm_job_key key = mm_job_key_of(&job->facts);
	struct mm_attempts all = { 0 };

	if (mm_store_load(store, key, MM_TOTALS, &all, NULL, MM_LOG_ONLY) >= 0 && all.count > 0 &&
	    strcmp(mm_token_of(&all.attempts[all.count - 1]).text, job->new_comment) != 0)
		mm_pending_add(store, key, MM_LOG_ONLY);
	mm_attempts_release(&all);
}

static void conclude(struct mm_collection *collection, const struct mm_publication *item)
{
	enum mm_outcome outcome = item->outcome;

	if (outcome == MM_NOT_YET && seconds_since(item->saved_time) > GIVE_UP_SECONDS)
		outcome = MM_NOTHING_PENDING;
	if (outcome < MM_NOT_YET)
		mm_publish_close(&collection->site->store, mm_job_key_of(&item->job.facts),
				 item->is_partial);
	if (outcome < MM_FIELD_TAKEN && item->is_partial)
		reopen_if_changed(&collection->site->store, &item->job);
	collection->jobs[outcome]++;
}

static void publish_some(struct mm_collection *collection, struct mm_publication *list,
			 size_t count)
{
	if (collection->failures_in_a_row >= MAX_FAILURES) {
		collection->jobs[MM_SLURM_FAILED] += count;
		return;
	}
	if (mm_publish_ended(collection->site, collection->squeue, list, count,
			     &collection->failure) < 0)
		collection->failures_in_a_row++;
	else
		collection->failures_in_a_row = 0;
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

	if (seconds_since(job->saved_time) <
	    (job->end_time == MM_UNKNOWN ? STALE_SECONDS : collection->quiet_seconds))
		collection->jobs[MM_NOT_YET]++;
	else if (!mm_publish_is_wanted(collection->site, job))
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
static bool add_job(struct mm_job_key key, void *data)
{
	struct batch *batch = data;
	struct mm_collection *collection = batch->collection;
	const struct mm_store *store = &collection->site->store;
	struct mm_attempts all = { 0 };

	if (collection->cluster && strcmp(key.cluster, collection->cluster) != 0)
		return true;
	if (mm_store_load(store, key, MM_TOTALS, &all, stderr, MM_LOG_ONLY) < 0 ||
	    (all.count == 0 && may_yet_be_read(store, key))) {
		collection->jobs[MM_NOT_YET]++;
	} else if (all.count > 0) {
		add_attempt(batch, &all.attempts[all.count - 1]);
	} else {
		mm_pending_remove(store, key);
		collection->jobs[MM_NOTHING_PENDING]++;
	}
	mm_attempts_release(&all);
	if (batch->count == MM_PUBLISH_BATCH)
		flush(batch);
	return collection->jobs[MM_PUBLISHED] < collection->max_jobs;
}

/* A monitor queues its job again until it sees it published. */
static bool add_if_pending(struct mm_job_key key, void *data)
{
	const struct batch *batch = data;

	return !mm_is_pending(&batch->collection->site->store, key) || add_job(key, data);
}

int mm_collect(struct mm_collection *collection, struct mm_error *error)
{
	struct batch batch = { .collection = collection };
	int result = mm_each_pending(&collection->site->store, add_job, &batch, error);

	flush(&batch);
	return result;
}

size_t mm_collect_queued(struct mm_collection *collection)
{
	struct batch batch = { .collection = collection };
	size_t count = mm_publish_queue_drain(&collection->site->store, collection->cluster,
					      add_if_pending, &batch);

	flush(&batch);
	return count;
}
