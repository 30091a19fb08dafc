#include "publish/migration.h"

#include "base/text.h"
#include "publish/queue.h"
#include "store/pending.h"

static bool move_check(struct mm_job_links list, struct mm_job_key key, void *data)
{
	(void)data;
	if (mm_queue_add_check(list.store, key) == 0)
		mm_job_links_remove(list, key);
	return true;
}

void mm_migrate_checks(const struct mm_store *store)
{
	const struct mm_job_links old = { store, ".recheck", "" };

	mm_job_links_each(old, move_check, NULL, MM_LOG_ONLY);
}

void mm_migrate_partial(const struct mm_store *store, struct mm_job_key key)
{
	char path[PATH_MAX];
	struct stat status;

	mm_store_name_folder(store, key, path);
	MM_APPEND(path, "/" MM_PARTIAL_LINK);
	if (lstat(path, &status) == 0)
		mm_queue_add(store, key, MM_LOG_ONLY);
}
