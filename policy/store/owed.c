#include "store/owed.h"

#include "core/text.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWED_FOLDER "/.owed"
#define PARTIAL_LINK "/published-in-part"

static void name_mark(const struct mm_store *store, struct mm_job_key key, char path[PATH_MAX])
{
	mm_format(path, PATH_MAX, "%s" OWED_FOLDER "/%" PRIu64 ".%" PRIu64 ".%s", store->path,
		  key.job_id, key.uid, key.cluster);
}

/* A link takes one call and no disk block. */
int mm_owed_add(const struct mm_store *store, struct mm_job_key key, struct mm_error *error)
{
	char path[PATH_MAX];

	MM_FORMAT(path, "%s" OWED_FOLDER, store->path);
	if (mm_store_make_path(path, 0700, error) < 0)
		return -1;
	name_mark(store, key, path);
	return symlink("owed", path) == 0 || errno == EEXIST ?
		       0 :
		       mm_fail(error, "cannot create %s: %m", path);
}

void mm_owed_remove(const struct mm_store *store, struct mm_job_key key)
{
	char path[PATH_MAX];

	name_mark(store, key, path);
	unlink(path);
}

bool mm_is_owed(const struct mm_store *store, struct mm_job_key key)
{
	char path[PATH_MAX];
	struct stat status;

	name_mark(store, key, path);
	return lstat(path, &status) == 0 || errno != ENOENT;
}

int mm_each_owed(const struct mm_store *store, bool (*visit)(struct mm_job_key key, void *data),
		 void *data, struct mm_error *error)
{
	char path[PATH_MAX];
	const struct dirent *entry;
	bool goes_on = true;
	DIR *folder;

	MM_FORMAT(path, "%s" OWED_FOLDER, store->path);
	folder = opendir(path);
	if (!folder)
		return errno == ENOENT ? 0 : mm_fail(error, "cannot read %s: %m", path);
	while (goes_on && (entry = readdir(folder))) {
		char *rest = path;
		struct mm_job_key key;

		MM_COPY(path, entry->d_name);
		if (mm_parse_number(strsep(&rest, "."), &key.job_id) && rest &&
		    mm_parse_number(strsep(&rest, "."), &key.uid) && rest) {
			key.cluster = rest;
			goes_on = visit(key, data);
		}
	}
	closedir(folder);
	return 0;
}

void mm_owed_expect_more(const struct mm_store *store, struct mm_job_key key)
{
	char path[PATH_MAX];

	mm_store_name_folder(store, key, path);
	MM_APPEND(path, PARTIAL_LINK);
	(void)!symlink("yes", path);
}

void mm_owed_note_arrival(const struct mm_store *store, struct mm_job_key key)
{
	struct mm_error ignored;
	char path[PATH_MAX];
	struct stat status;

	mm_store_name_folder(store, key, path);
	MM_APPEND(path, PARTIAL_LINK);
	if (lstat(path, &status) == 0)
		mm_owed_add(store, key, &ignored);
}
