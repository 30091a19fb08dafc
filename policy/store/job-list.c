#include "store/job-list.h"

#include "core/text.h"
#include "store/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Older releases share the store, and remove a link only if it has this target. */
#define LINK_TARGET "owed"

static int open_folder(struct mm_job_list list, enum mm_access access)
{
	return mm_store_descend(mm_store_open_top(list.store, access, MM_LOG_ONLY), list.folder,
				access, 0700);
}

static void name_link(struct mm_job_key key, char name[NAME_MAX])
{
	mm_format(name, NAME_MAX, "%" PRIu64 ".%" PRIu64 ".%s", key.job_id, key.uid, key.cluster);
}

/* A symlink takes one system call and no disk block. */
int mm_job_list_add(struct mm_job_list list, struct mm_job_key key, struct mm_error *error)
{
	int fd = open_folder(list, MM_TO_WRITE);
	char name[NAME_MAX];
	int result = 0;

	name_link(key, name);
	if (fd < 0 || (symlinkat(LINK_TARGET, fd, name) < 0 && errno != EEXIST))
		result = mm_fail(error, "cannot create %s/%s/%s: %m", list.store->path, list.folder,
				 name);
	if (fd >= 0)
		close(fd);
	return result;
}

void mm_job_list_remove(struct mm_job_list list, struct mm_job_key key)
{
	int fd = open_folder(list, MM_TO_DELETE);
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

int mm_job_list_stat(struct mm_job_list list, struct mm_job_key key, struct stat *status)
{
	char path[PATH_MAX];
	char name[NAME_MAX];

	name_link(key, name);
	MM_FORMAT(path, "%s/%s/%s", list.store->path, list.folder, name);
	return lstat(path, status);
}

int mm_job_list_each(struct mm_job_list list, bool (*visit)(struct mm_job_key key, void *data),
		     void *data, struct mm_error *error)
{
	char path[PATH_MAX];
	const struct dirent *entry;
	bool keep_going = true;
	DIR *folder;

	MM_FORMAT(path, "%s/%s", list.store->path, list.folder);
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
