#include "store/pending.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* A link with another target is not ours. */
#define LINK_TARGET "owed"
#define PENDING_FOLDER ".owed"

int mm_job_links_open(struct mm_job_links list, enum mm_access access)
{
	return mm_store_descend(mm_store_open_top(list.store, access, MM_LOG_ONLY), list.folder,
				access, 0700);
}

static void name_link(struct mm_job_links list, struct mm_job_key key, char name[NAME_MAX])
{
	mm_format(name, NAME_MAX, "%s%s%" PRIu64 ".%" PRIu64 ".%s", list.label,
		  *list.label ? ":" : "", key.job_id, key.uid, key.cluster);
}

/* Cuts the name up. */
static bool parse_name(char *name, struct mm_job_links *list, struct mm_job_key *key)
{
	MM_COPY(list->label, name[strcspn(name, ":.")] == ':' ? strsep(&name, ":") : "");
	if (!mm_parse_number(strsep(&name, "."), &key->job_id) || !name ||
	    !mm_parse_number(strsep(&name, "."), &key->uid))
		return false;
	key->cluster = name;
	return name != NULL;
}

/* A symlink takes one system call and no disk block. */
int mm_job_links_add(struct mm_job_links list, struct mm_job_key key, struct mm_error *error)
{
	int fd = mm_job_links_open(list, MM_TO_WRITE);
	char name[NAME_MAX];
	int result = 0;

	name_link(list, key, name);
	if (fd < 0 || (symlinkat(LINK_TARGET, fd, name) < 0 && errno != EEXIST))
		result = mm_fail(error, "cannot create %s/%s/%s: %m", list.store->path, list.folder,
				 name);
	if (fd >= 0)
		close(fd);
	return result;
}

bool mm_job_links_remove(struct mm_job_links list, struct mm_job_key key)
{
	int fd = mm_job_links_open(list, MM_TO_DELETE);
	char target[sizeof(LINK_TARGET) + 1] = "";
	char name[NAME_MAX];
	bool is_removed = false;

	if (fd < 0)
		return false;
	name_link(list, key, name);
	if (readlinkat(fd, name, target, sizeof(target) - 1) > 0 &&
	    strcmp(target, LINK_TARGET) == 0) {
		is_removed = unlinkat(fd, name, 0) == 0;
		if (!is_removed && errno != ENOENT)
			mm_fail(MM_LOG_ONLY, "cannot remove %s/%s/%s: %m", list.store->path,
				list.folder, name);
	}
	close(fd);
	return is_removed;
}

int mm_job_links_stat(struct mm_job_links list, struct mm_job_key key, struct stat *status)
{
	char path[PATH_MAX];
	char name[NAME_MAX];

	name_link(list, key, name);
	MM_FORMAT(path, "%s/%s/%s", list.store->path, list.folder, name);
	return lstat(path, status);
}

int mm_job_links_each(struct mm_job_links list,
		      bool (*visit)(struct mm_job_links list, struct mm_job_key key, void *data),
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
		struct mm_job_key key;

		MM_COPY(path, entry->d_name);
		if (parse_name(path, &list, &key))
			keep_going = visit(list, key, data);
	}
	closedir(folder);
	return 0;
}

struct mm_job_links mm_pending_list(const struct mm_store *store)
{
	return (struct mm_job_links){ store, PENDING_FOLDER, "" };
}

int mm_pending_add(const struct mm_store *store, struct mm_job_key key, struct mm_error *error)
{
	return mm_job_links_add(mm_pending_list(store), key, error);
}

void mm_pending_remove(const struct mm_store *store, struct mm_job_key key)
{
	mm_job_links_remove(mm_pending_list(store), key);
}

bool mm_is_pending(const struct mm_store *store, struct mm_job_key key)
{
	struct stat status;

	return mm_job_links_stat(mm_pending_list(store), key, &status) == 0 || errno != ENOENT;
}

uid_t mm_pending_owner(const struct mm_store *store)
{
	char path[PATH_MAX];
	struct stat status;

	MM_FORMAT(path, "%s/" PENDING_FOLDER, store->path);
	return lstat(path, &status) == 0 ? status.st_uid : 0;
}
