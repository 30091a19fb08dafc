#include "store/prune.h"

#include "core/text.h"
#include "store/catalogue.h"
#include "store/owed.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Its time is that of the next sweep. */
#define SWEEP_FILE "/.next-sweep"
/* Sweeping takes this share of the time at most, however large or slow the store is. */
#define REST_FACTOR 50
#define LONGEST_SWEEP_SECONDS 3600
#define LONGEST_REST_SECONDS 86400

/* Weigh a job's folder as du would, or empty it. */
static uint64_t visit_files(const char *path, bool deletes)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;
	struct stat status;
	uint64_t bytes = 0;

	if (!folder)
		return 0;
	while ((entry = readdir(folder))) {
		if (deletes)
			unlinkat(dirfd(folder), entry->d_name, 0);
		else if (strcmp(entry->d_name, "..") != 0 &&
			 fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
			bytes += (uint64_t)status.st_blocks * S_BLKSIZE;
	}
	closedir(folder);
	return bytes;
}

static bool delete_job(char *folder)
{
	visit_files(folder, true);
	if (rmdir(folder) < 0)
		return false;
	/* Its bucket too, if that is empty. The user's folder stays: it has the ACL. */
	*strrchr(folder, '/') = '\0';
	rmdir(folder);
	return true;
}

int mm_store_prune(const struct mm_store *store, struct mm_pruning *pruning, struct mm_error *error)
{
	uint64_t oldest_ms = mm_less((uint64_t)time(NULL), store->most_seconds) * 1000;
	struct mm_catalogue all = { 0 };
	int result = mm_catalogue_read(store, MM_UNKNOWN, 0, &all, error);
	bool is_full = false;

	*pruning = (struct mm_pruning){ 0 };
	/* From the newest, so that what goes need not be weighed. */
	for (size_t i = all.count; result == 0 && i-- > 0;) {
		const struct mm_entry *entry = &all.entries[i];
		char folder[PATH_MAX];
		uint64_t bytes;

		mm_store_name_folder(store, entry->key, folder);
		bytes = is_full ? 0 : visit_files(folder, false);
		is_full |=
			pruning->kept_bytes + bytes > store->most_bytes && pruning->kept_jobs > 0;
		if ((is_full || entry->changed_ms < oldest_ms) && !mm_is_owed(store, entry->key) &&
		    delete_job(folder)) {
			pruning->deleted_jobs++;
		} else {
			pruning->kept_jobs++;
			pruning->kept_bytes += bytes ? bytes : visit_files(folder, false);
		}
	}
	mm_catalogue_release(&all);
	return result;
}

static bool is_due(const struct stat *status)
{
	time_t now = time(NULL);

	return status->st_mtime <= now || status->st_mtime > now + LONGEST_REST_SECONDS;
}

static int put_off(const char *path, uint64_t seconds)
{
	const struct timespec when = { .tv_sec = time(NULL) +
						 (time_t)mm_min(seconds, LONGEST_REST_SECONDS) };

	return utimensat(AT_FDCWD, path, (struct timespec[]){ when, when }, 0);
}

bool mm_store_begin_sweep(const struct mm_store *store)
{
	char path[PATH_MAX];
	struct stat status;
	bool has_turn;
	int fd;

	MM_FORMAT(path, "%s" SWEEP_FILE, store->path);
	if (stat(path, &status) == 0 && !is_due(&status))
		return false;
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	/* On a file system with no locks, two may sweep at once; that does no harm. */
	has_turn = (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
		   fstat(fd, &status) == 0 && is_due(&status) &&
		   put_off(path, LONGEST_SWEEP_SECONDS) == 0;
	close(fd);
	return has_turn;
}

void mm_store_end_sweep(const struct mm_store *store, uint64_t took_ms)
{
	char path[PATH_MAX];

	MM_FORMAT(path, "%s" SWEEP_FILE, store->path);
	put_off(path, took_ms * REST_FACTOR / 1000);
}
