#include "store/history.h"

#include "core/hash.h"
#include "core/log.h"
#include "core/text.h"
#include "store/folders.h"
#include "store/history-format.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The name is not a number, so the catalogue and pruning skip the folder. */
#define FOLDER "history"
#define FILE_COUNT 256
#define LOCK_TRIES 300
#define LOCK_PAUSE_MS 10
#define ABANDONED_SECONDS 60
#define OPEN_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

static unsigned file_number(uint64_t key)
{
	return mm_hash_fold(key) % FILE_COUNT;
}

static FILE *open_stream(int folder_fd, const char *name, int flags, const char *mode)
{
	int fd = openat(folder_fd, name, flags | OPEN_FLAGS, 0644);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);

	if (!stream && fd >= 0)
		close(fd);
	return stream;
}

/* Fails if the file may have entries that could not be read. */
static int read_file(int folder_fd, const char *name, struct mm_history *history)
{
	FILE *in = open_stream(folder_fd, name, O_RDONLY, "r");
	bool failed;

	history->count = 0;
	if (!in)
		return errno == ENOENT || errno == ELOOP ? 0 : -1;
	mm_history_parse(in, history);
	failed = ferror(in);
	fclose(in);
	return failed ? -1 : 0;
}

static bool is_still_there(int folder_fd, const char *name, const struct stat *seen)
{
	struct stat now;

	return fstatat(folder_fd, name, &now, AT_SYMLINK_NOFOLLOW) == 0 &&
	       now.st_ino == seen->st_ino && now.st_mtim.tv_sec == seen->st_mtim.tv_sec &&
	       now.st_mtim.tv_nsec == seen->st_mtim.tv_nsec;
}

/* Some file systems date a file by its writer's clock, so an old one must be seen to stay, too. */
static void remove_if_abandoned(const struct mm_store *store, int folder_fd, const char *temp_name,
				const struct stat *seen)
{
	if (llabs((time_t)mm_store_time(store) - seen->st_mtime) > ABANDONED_SECONDS &&
	    is_still_there(folder_fd, temp_name, seen) && unlinkat(folder_fd, temp_name, 0) == 0)
		mm_log(MM_LOG_INFO, "removed the abandoned lock " FOLDER "/%s", temp_name);
}

/* Creating the file is also the lock, since some file systems have no flock across nodes. */
static FILE *create_temp(const struct mm_store *store, int folder_fd, const char *temp_name)
{
	struct stat first = { 0 };

	for (int tries = 0; tries < LOCK_TRIES; tries++) {
		FILE *out = open_stream(folder_fd, temp_name, O_WRONLY | O_CREAT | O_EXCL, "w");

		if (out || errno != EEXIST)
			return out;
		if (tries == 0)
			fstatat(folder_fd, temp_name, &first, AT_SYMLINK_NOFOLLOW);
		if (tries == LOCK_TRIES / 2)
			remove_if_abandoned(store, folder_fd, temp_name, &first);
		poll(NULL, 0, LOCK_PAUSE_MS);
	}
	return NULL;
}

/* Returns 1 if another writer took the lock for abandoned. The file of that name is then theirs. */
static int add_to_file(const struct mm_store *store, int folder_fd, const struct mm_run *run,
		       struct mm_error *error)
{
	struct mm_history history;
	struct stat own;
	char name[16];
	char temp_name[32];
	bool has_lock;
	bool failed;
	FILE *out;

	MM_FORMAT(name, "%03u", file_number(run->key));
	MM_FORMAT(temp_name, "%s" MM_TEMP_SUFFIX, name);
	out = create_temp(store, folder_fd, temp_name);
	if (!out)
		return mm_fail(error, "cannot create " FOLDER "/%s: %m", temp_name);
	failed = read_file(folder_fd, name, &history) < 0;
	mm_history_insert(&history, run);
	mm_history_print(&history, out);
	failed |= fflush(out) != 0 || ferror(out);
	has_lock = fstat(fileno(out), &own) == 0 && is_still_there(folder_fd, temp_name, &own);
	failed |= fclose(out) != 0;
	if (!has_lock)
		return 1;
	if (!failed && renameat(folder_fd, temp_name, folder_fd, name) == 0)
		return 0;
	mm_fail(error, "cannot rewrite " FOLDER "/%s: %m", name);
	unlinkat(folder_fd, temp_name, 0);
	return -1;
}

int mm_history_add(const struct mm_store *store, const struct mm_job_record *job,
		   struct mm_error *error)
{
	struct mm_run run;
	int folder_fd;
	int result;

	if (!job->submission || !mm_run_of(job, &run))
		return 0;
	folder_fd = mm_store_open_user(store, mm_job_key_of(&job->facts), MM_TO_WRITE, error);
	if (folder_fd < 0)
		return -1;
	folder_fd = mm_store_descend(folder_fd, FOLDER, MM_TO_WRITE, 0755);
	if (folder_fd < 0)
		return mm_fail(error, "cannot open the user's folder " FOLDER ": %m");
	result = add_to_file(store, folder_fd, &run, error);
	if (result > 0)
		result = add_to_file(store, folder_fd, &run, error);
	close(folder_fd);
	return result > 0 ? mm_fail(error, "other writers took its lock twice") : result;
}

void mm_history_read(const struct mm_store *store, const char *cluster, uint64_t uid, uint64_t key,
		     struct mm_history *history)
{
	char path[PATH_MAX];

	MM_FORMAT(path, "%s/%s/%" PRIu64 "/" FOLDER "/%03u", store->path, cluster, uid,
		  file_number(key));
	if (read_file(AT_FDCWD, path, history) < 0) {
		mm_log(MM_LOG_WARNING, "the history counts as empty: cannot read %s: %m", path);
		history->count = 0;
	}
	mm_history_keep_key(history, key);
}
