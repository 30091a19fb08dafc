#include "store/pending.h"

#include "core/text.h"
#include "store/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Older releases share the store, so these names keep the word "owed" for pending. */
#define PENDING_FOLDER ".owed"
#define LINK_TARGET "owed"

static int open_pending_folder(const struct mm_store *store, enum mm_access access)
{
	struct mm_error ignored;

	return mm_store_descend(mm_store_open_top(store, access, &ignored), PENDING_FOLDER, access,
				0700);
}

static void name_link(struct mm_job_key key, char name[NAME_MAX])
{
	mm_format(name, NAME_MAX, "%" PRIu64 ".%" PRIu64 ".%s", key.job_id, key.uid, key.cluster);
}

/* A symlink takes one system call and no disk block. */
int mm_pending_add(const struct mm_store *store, struct mm_job_key key, struct mm_error *error)
{
	int fd = open_pending_folder(store, MM_TO_WRITE);
	char name[NAME_MAX];
	int result = 0;

	name_link(key, name);
	if (fd < 0 || (symlinkat(LINK_TARGET, fd, name) < 0 && errno != EEXIST))
		result = mm_fail(error, "cannot create %s/" PENDING_FOLDER "/%s: %m", store->path,
				 name);
	if (fd >= 0)
		close(fd);
	return result;
}

void mm_pending_remove(const struct mm_store *store, struct mm_job_key key)
{
	int fd = open_pending_folder(store, MM_TO_DELETE);
	char target[sizeof(LINK_TARGET) + 1] = "";
	char name[NAME_MAX];

	if (fd < 0)
		return;
	name_link(key, name);
	if (readlinkat(fd, name, target, sizeof(target) - 1) > 0 &&
	    strcmp(target, LINK_TARGET) == 0)
		unlinkat(fd, name, 0);
	close(fd);
}

bool mm_is_pending(const struct mm_store *store, struct mm_job_key key)
{
	char path[PATH_MAX];
	char name[NAME_MAX];
	struct stat status;

	name_link(key, name);
	MM_FORMAT(path, "%s/" PENDING_FOLDER "/%s", store->path, name);
	return lstat(path, &status) == 0 || errno != ENOENT;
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
	char path[PATH_MAX];
	const struct dirent *entry;
	bool keep_going = true;
	DIR *folder;

	MM_FORMAT(path, "%s/" PENDING_FOLDER, store->path);
	folder = opendir(path);
	if (!folder)
		return errno == ENOENT ? 0 : mm_fail(error, "cannot read %s: %m", path);
	while (keep_going && (entry = readdir(folder))) {
		char *rest = path;
		struct mm_job_key key;

		MM_COPY(path, entry->d_name);
		if (mm_parse_number(strsep(&rest, "."), &key.job_id) && rest &&
		    mm_parse_number(strsep(&rest, "."), &key.uid) && rest) {
			key.cluster = rest;
			keep_going = visit(key, data);
		}
	}
	closedir(folder);
	return 0;
}

void mm_pending_mark_partial(const struct mm_store *store, struct mm_job_key key)
{
	struct mm_error ignored;
	int fd = mm_store_open_job(store, key, MM_TO_WRITE, &ignored);

	if (fd >= 0) {
		(void)!symlinkat("yes", fd, MM_PARTIAL_LINK);
		close(fd);
	}
}

void mm_pending_add_if_partial(const struct mm_store *store, struct mm_job_key key)
{
	struct mm_error ignored;
	char path[PATH_MAX];
	struct stat status;

	mm_store_name_folder(store, key, path);
	MM_APPEND(path, "/" MM_PARTIAL_LINK);
	if (lstat(path, &status) == 0)
		mm_pending_add(store, key, &ignored);
}
