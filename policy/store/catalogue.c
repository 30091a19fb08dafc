#include "store/catalogue.h"

#include "core/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum level { USERS, BUCKETS, JOBS };

struct walk {
	struct mm_catalogue *catalogue;
	uint64_t uid;
	uint64_t since;
	struct mm_job_key key;
};

static int add(const struct walk *walk, int bucket_fd, const char *name)
{
	struct mm_catalogue *all = walk->catalogue;
	struct stat status;

	if (fstatat(bucket_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISDIR(status.st_mode) || (uint64_t)status.st_mtime < walk->since)
		return 0;
	if (all->count == all->capacity) {
		void *grown =
			reallocarray(all->entries, 2 * all->capacity + 64, sizeof(*all->entries));

		if (!grown)
			return -1;
		all->entries = grown;
		all->capacity = 2 * all->capacity + 64;
	}
	all->entries[all->count++] =
		(struct mm_entry){ walk->key, (uint64_t)status.st_mtime * 1000 +
						      (uint64_t)status.st_mtim.tv_nsec / 1000000 };
	return 0;
}

/* Skip folders that the caller may not read: they are other users'. */
// NOLINTNEXTLINE(misc-no-recursion): three levels
static int descend(struct walk *walk, int parent_fd, const char *name, enum level level)
{
	int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;
	uint64_t bucket = walk->key.job_id;
	uint64_t number;
	int result = 0;

	if (!folder)
		return fd < 0 ? 0 : close(fd);
	while (result == 0 && (entry = readdir(folder))) {
		if (!mm_parse_number(entry->d_name, &number) ||
		    (level == USERS && number != mm_known_or(walk->uid, number)))
			continue;
		if (level == USERS)
			walk->key.uid = number;
		if (level == JOBS && mm_store_bucket_of(number) != bucket)
			continue;
		walk->key.job_id = number;
		result = level == JOBS ? add(walk, fd, entry->d_name) :
					 descend(walk, fd, entry->d_name, level + 1);
	}
	closedir(folder);
	return result;
}

static int add_cluster(struct walk *walk, int store_fd, const char *name)
{
	struct mm_catalogue *all = walk->catalogue;
	char **grown = reallocarray(all->clusters, all->cluster_count + 1, sizeof(*all->clusters));

	if (!grown)
		return -1;
	all->clusters = grown;
	walk->key.cluster = all->clusters[all->cluster_count++] = strdup(name);
	return walk->key.cluster ? descend(walk, store_fd, name, USERS) : -1;
}

static int oldest_first(const void *left, const void *right)
{
	const struct mm_entry *a = left;
	const struct mm_entry *b = right;
	int order = mm_compare(a->changed_ms, b->changed_ms);

	return order ? order : mm_compare(a->key.job_id, b->key.job_id);
}

int mm_catalogue_read(const struct mm_store *store, uint64_t uid, uint64_t since,
		      struct mm_catalogue *catalogue, struct mm_error *error)
{
	struct walk walk = { .catalogue = catalogue, .uid = uid, .since = since };
	DIR *top = opendir(store->path);
	const struct dirent *entry;
	int result = 0;

	if (!top)
		return errno == ENOENT ? 0 : mm_fail(error, "cannot read %s: %m", store->path);
	while (result == 0 && (entry = readdir(top)))
		if (*entry->d_name != '.')
			result = add_cluster(&walk, dirfd(top), entry->d_name);
	closedir(top);
	if (catalogue->count > 0)
		qsort(catalogue->entries, catalogue->count, sizeof(*catalogue->entries),
		      oldest_first);
	return result < 0 ? mm_fail(error, "out of memory") : 0;
}

void mm_catalogue_release(struct mm_catalogue *catalogue)
{
	for (size_t i = 0; i < catalogue->cluster_count; i++)
		free(catalogue->clusters[i]);
	free(catalogue->clusters);
	free(catalogue->entries);
}
