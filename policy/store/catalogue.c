#include "store/catalogue.h"

#include "base/list.h"
#include "base/text.h"
#include "store/folders.h"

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
	int errnum; /* of a failure that may have hidden a job */
};

static void note_failure(struct walk *walk)
{
	if (errno != 0 && !mm_store_is_absent(errno))
		walk->errnum = errno;
}

static void add(struct walk *walk, int bucket_fd, const char *name)
{
	struct mm_catalogue *all = walk->catalogue;
	struct mm_entry *entry;
	struct stat status;

	if (fstatat(bucket_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
		note_failure(walk);
		return;
	}
	if (!S_ISDIR(status.st_mode))
		return;
	if (all->oldest_time == 0 || (uint64_t)status.st_mtime < all->oldest_time)
		all->oldest_time = (uint64_t)status.st_mtime;
	if ((uint64_t)status.st_mtime < walk->since)
		return;
	entry = MM_PUSH(all->entries, all->count);
	if (!entry) {
		note_failure(walk);
		return;
	}
	entry->key = walk->key;
	entry->changed_ms =
		(uint64_t)status.st_mtime * 1000 + (uint64_t)status.st_mtim.tv_nsec / 1000000;
}

static const struct dirent *next_entry(struct walk *walk, DIR *folder)
{
	const struct dirent *entry;

	errno = 0;
	entry = readdir(folder);
	if (!entry)
		note_failure(walk);
	return entry;
}

/* Skip folders that the caller may not read: they are other users'. */
// NOLINTNEXTLINE(misc-no-recursion): three levels
static void descend(struct walk *walk, int parent_fd, const char *name, enum level level)
{
	int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = mm_store_list(fd);
	const struct dirent *entry;
	uint64_t bucket = walk->key.job_id;
	uint64_t number;

	if (!folder) {
		note_failure(walk);
		return;
	}
	while ((entry = next_entry(walk, folder))) {
		if (!mm_parse_number(entry->d_name, &number) ||
		    (level == USERS && number != mm_known_or(walk->uid, number)))
			continue;
		if (level == USERS)
			walk->key.uid = number;
		if (level == JOBS && mm_store_bucket_of(number) != bucket)
			continue;
		walk->key.job_id = number;
		if (level == JOBS)
			add(walk, fd, entry->d_name);
		else
			descend(walk, fd, entry->d_name, level + 1);
	}
	closedir(folder);
}

static int oldest_first(const void *left, const void *right)
{
	const struct mm_entry *a = left;
	const struct mm_entry *b = right;
	int order = mm_compare(a->changed_ms, b->changed_ms);

	return order ? order : mm_compare(a->key.job_id, b->key.job_id);
}

int mm_catalogue_add_cluster(const struct mm_store *store, const char *cluster, uint64_t uid,
			     uint64_t since, struct mm_catalogue *catalogue, struct mm_error *error)
{
	struct walk walk = { catalogue, uid, since, { .cluster = cluster }, 0 };
	char folder[PATH_MAX];

	MM_FORMAT(folder, "%s/%s", store->path, cluster);
	descend(&walk, AT_FDCWD, folder, USERS);
	if (catalogue->count > 0)
		qsort(catalogue->entries, catalogue->count, sizeof(*catalogue->entries),
		      oldest_first);
	return walk.errnum ?
		       mm_fail(error, "cannot read all of %s: %s", folder, strerror(walk.errnum)) :
		       0;
}

/* The store may be the top of a file system. */
static int may_be_cluster(const struct dirent *entry)
{
	return *entry->d_name != '.' && entry->d_type != DT_REG &&
	       strcmp(entry->d_name, "lost+found") != 0;
}

int mm_catalogue_read_clusters(const struct mm_store *store, struct mm_catalogue *catalogue,
			       struct mm_error *error)
{
	struct dirent **entries;
	int count = scandir(store->path, &entries, may_be_cluster, alphasort);

	if (count < 0)
		return errno == ENOENT ? 0 : mm_fail(error, "cannot read %s: %m", store->path);
	catalogue->clusters = calloc((size_t)count + 1, sizeof(*catalogue->clusters));
	for (int i = 0; i < count; i++) {
		char *name = catalogue->clusters ? strdup(entries[i]->d_name) : NULL;

		if (name)
			catalogue->clusters[catalogue->cluster_count++] = name;
		free(entries[i]);
	}
	free(entries);
	return catalogue->cluster_count < (size_t)count ? mm_fail(error, "out of memory") : 0;
}

int mm_catalogue_read(const struct mm_store *store, uint64_t uid, uint64_t since,
		      struct mm_catalogue *catalogue, struct mm_error *error)
{
	int result = mm_catalogue_read_clusters(store, catalogue, error);

	for (size_t i = 0; i < catalogue->cluster_count; i++)
		result |= mm_catalogue_add_cluster(store, catalogue->clusters[i], uid, since,
						   catalogue, error);
	return result;
}

void mm_catalogue_release(struct mm_catalogue *catalogue)
{
	for (size_t i = 0; i < catalogue->cluster_count; i++)
		free(catalogue->clusters[i]);
	free(catalogue->clusters);
	free(catalogue->entries);
}
