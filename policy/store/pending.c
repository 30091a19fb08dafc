#include "store/pending.h"

#include "core/text.h"
#include "store/folders.h"
#include "store/job-list.h"

#include <errno.h>
#include <unistd.h>

/* Older releases share the store, so this name keeps the word "owed" for pending. */
#define PENDING_FOLDER ".owed"

static struct mm_job_list pending_list(const struct mm_store *store)
{
	return (struct mm_job_list){ store, PENDING_FOLDER };
}

int mm_pending_add(const struct mm_store *store, struct mm_job_key key, struct mm_error *error)
{
	return mm_job_list_add(pending_list(store), key, error);
}

void mm_pending_remove(const struct mm_store *store, struct mm_job_key key)
{
	mm_job_list_remove(pending_list(store), key);
}

bool mm_is_pending(const struct mm_store *store, struct mm_job_key key)
{
	struct stat status;

	return mm_job_list_stat(pending_list(store), key, &status) == 0 || errno != ENOENT;
}

uid_t mm_pending_owner(const struct mm_store *store)
{
	char path[PATH_MAX];
	struct stat status;

	MM_FORMAT(path, "%s/" PENDING_FOLDER, store->path);
	return lstat(path, &status) == 0 ? status.st_uid : 0;
}

int mm_each_pending(const struct mm_store *store, bool (*visit)(struct mm_job_key key, void *data),
		    void *data, struct mm_error *error)
{
	return mm_job_list_each(pending_list(store), visit, data, error);
}

void mm_pending_mark_partial(const struct mm_store *store, struct mm_job_key key)
{
	int fd = mm_store_open_job(store, key, MM_TO_WRITE, MM_LOG_ONLY);

	if (fd >= 0) {
		(void)!symlinkat("yes", fd, MM_PARTIAL_LINK);
		close(fd);
	}
}

void mm_pending_add_if_partial(const struct mm_store *store, struct mm_job_key key)
{
	char path[PATH_MAX];
	struct stat status;

	mm_store_name_folder(store, key, path);
	MM_APPEND(path, "/" MM_PARTIAL_LINK);
	if (lstat(path, &status) == 0)
		mm_pending_add(store, key, MM_LOG_ONLY);
}
