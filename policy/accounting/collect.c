#include "accounting/collect.h"

#include "store/load.h"
#include "store/pending.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>

#define MAX_FAILURES 5
/* A running step is saved at least hourly, so after this its node may have died. */
#define STALE_SECONDS 7200
/* By then slurmdbd has purged the job, or will never hear of it. */
#define GIVE_UP_SECONDS (UINT64_C(30) * 86400)

static enum mm_outcome publish_attempt(struct mm_collection *collection,
				       const struct mm_job_record *job)
{
	uint64_t age_seconds = mm_sub_sat((uint64_t)time(NULL), job->saved_time);
	enum mm_outcome outcome;

	if (age_seconds < (job->end_time == MM_UNKNOWN ? STALE_SECONDS : collection->quiet_seconds))
		return MM_NOT_YET;
	if (!mm_publish_is_wanted(collection->site, job))
		return MM_NOTHING_PENDING;
	if (collection->failures_in_a_row >= MAX_FAILURES)
		return MM_SLURM_FAILED;
	outcome = mm_publish_ended(collection->site, collection->squeue, job, &collection->failure);
	collection->failures_in_a_row =
		outcome == MM_SLURM_FAILED ? collection->failures_in_a_row + 1 : 0;
	return outcome == MM_NOT_YET && age_seconds > GIVE_UP_SECONDS ? MM_NOTHING_PENDING :
									outcome;
}

/* Keep an unreadable job pending: the error may be temporary, or the format newer. */
static bool may_yet_be_read(const struct mm_store *store, struct mm_job_key key)
{
	char folder[PATH_MAX];
	struct stat status;

	mm_store_name_folder(store, key, folder);
	if (stat(folder, &status) < 0)
		return errno != ENOENT;
	return (uint64_t)status.st_mtime + GIVE_UP_SECONDS > (uint64_t)time(NULL);
}

static bool collect_job(struct mm_job_key key, void *data)
{
	struct mm_collection *collection = data;
	const struct mm_store *store = &collection->site->store;
	enum mm_outcome worst = MM_NOTHING_PENDING;
	struct mm_attempts all = { 0 };
	struct mm_error ignored;

	if (mm_store_load(store, key, MM_TOTALS, &all, stderr, &ignored) < 0 ||
	    (all.count == 0 && may_yet_be_read(store, key)))
		worst = MM_NOT_YET;
	else
		for (size_t i = 0; i < all.count; i++)
			worst = (enum mm_outcome)mm_max(
				worst, publish_attempt(collection, &all.attempts[i]));
	if (worst < MM_NOT_YET && all.count > 0)
		mm_publish_close(store, &all, &all.attempts[all.count - 1]);
	else if (worst < MM_NOT_YET)
		mm_pending_remove(store, key);
	collection->jobs[worst]++;
	mm_attempts_release(&all);
	return collection->jobs[MM_PUBLISHED] < collection->max_jobs;
}

int mm_collect(struct mm_collection *collection, struct mm_error *error)
{
	return mm_each_pending(&collection->site->store, collect_job, collection, error);
}
