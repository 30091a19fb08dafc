#include "store/pending.h"

#include "core/text.h"

#include <errno.h>

#define PENDING_FOLDER ".owed"

struct mm_job_list mm_pending_list(const struct mm_store *store)
{
	return (struct mm_job_list){ store, PENDING_FOLDER, "" };
}

int mm_pending_add(const struct mm_store *store, struct mm_job_key key, struct mm_error *error)
{
	return mm_job_list_add(mm_pending_list(store), key, error);
}

void mm_pending_remove(const struct mm_store *store, struct mm_job_key key)
{
	mm_job_list_remove(mm_pending_list(store), key);
}

bool mm_is_pending(const struct mm_store *store, struct mm_job_key key)
{
	struct stat status;

	return mm_job_list_stat(mm_pending_list(store), key, &status) == 0 || errno != ENOENT;
}

uid_t mm_pending_owner(const struct mm_store *store)
{
	char path[PATH_MAX];
	struct stat status;

	MM_FORMAT(path, "%s/" PENDING_FOLDER, store->path);
	return lstat(path, &status) == 0 ? status.st_uid : 0;
}
