#include "store/unpublished.h"

#include "host/subprocess.h"
#include "store/live.h"
#include "store/pending.h"

#include <stdlib.h>
#include <sys/fsuid.h>

#define STORE_LIMIT_MS 5000

static const struct mm_store folder = { .path = MM_LIVE_DIR };
static const struct mm_job_list list = { &folder, ".unpublished", "" };

void mm_unpublished_add(struct mm_job_key key)
{
	int store_uid = setfsuid(0);

	mm_job_list_add(list, key, MM_LOG_ONLY);
	setfsuid((uid_t)store_uid);
}

/* The store is read as store-user, and the list is root's. */
static bool remove_if_published(struct mm_job_list link, struct mm_job_key key, void *store)
{
	bool is_pending = mm_store_enter(store, MM_LOG_ONLY) < 0 || mm_is_pending(store, key);

	setfsuid(0);
	if (!is_pending)
		mm_job_list_remove(link, key);
	return true;
}

void mm_unpublished_prune(const struct mm_store *store)
{
	int store_uid = setfsuid(0);

	mm_job_list_each(list, remove_if_published, (void *)store, MM_LOG_ONLY);
	setfsuid((uid_t)store_uid);
	mm_subprocess_rearm_pdeathsig();
}

static int remove_published(const void *store)
{
	mm_unpublished_prune(store);
	return EXIT_SUCCESS;
}

static bool count_job(struct mm_job_list link, struct mm_job_key key, void *count)
{
	(void)link;
	(void)key;
	++*(uint64_t *)count;
	return true;
}

static uint64_t count_listed(void)
{
	uint64_t count = 0;

	mm_job_list_each(list, count_job, &count, MM_LOG_ONLY);
	return count;
}

uint64_t mm_unpublished_count(const struct mm_store *store)
{
	if (count_listed() == 0)
		return 0;
	mm_subprocess_run(STORE_LIMIT_MS, remove_published, store);
	return count_listed();
}
