#include "store/prune.h"

#include "base/text.h"
#include "store/catalogue.h"
#include "store/folders.h"
#include "store/own-files.h"
#include "store/pending.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A symlink whose target is the size in bytes. */
#define SIZE_LINK ".store-size"
/* A symlink whose target is a Unix time. */
#define PRUNED_LINK ".pruned"
/* Its mtime is when the next pruning is due. */
#define SCHEDULE_FILE ".sweep"
/* Wait this many times as long as pruning took, however large or slow the store is. */
#define DELAY_FACTOR 50
#define MIN_DELAY_SECONDS 10
#define MAX_PRUNE_SECONDS 3600
#define MAX_DELAY_SECONDS 86400

/* 0 if there is no such link. */
static uint64_t read_number(const struct mm_store *store, const char *name)
{
	char path[PATH_MAX];
	char text[24] = "";
	uint64_t number = 0;

	MM_FORMAT(path, "%s/%s", store->path, name);
	if (readlink(path, text, sizeof(text) - 1) > 0)
		mm_parse_number(text, &number);
	return number;
}

static void save_number(const struct mm_store *store, const char *name, uint64_t number)
{
	uint64_t saved = read_number(store, name);
	char path[PATH_MAX];
	char temp_path[PATH_MAX];
	char text[24];

	if (saved == number)
		return;
	MM_FORMAT(path, "%s/%s", store->path, name);
	MM_FORMAT(temp_path, "%s.%d", path, (int)getpid());
	MM_FORMAT(text, "%" PRIu64, number);
	/* Replace only a link that we could have made. */
	if (symlink(text, saved == 0 ? path : temp_path) < 0) {
		mm_fail(MM_LOG_ONLY, "cannot write %s: %m", path);
	} else if (saved != 0 && rename(temp_path, path) < 0) {
		mm_fail(MM_LOG_ONLY, "cannot replace %s: %m", path);
		unlink(temp_path);
	}
}

uint64_t mm_retention_saved_bytes(const struct mm_store *store)
{
	return read_number(store, SIZE_LINK);
}

void mm_retention_save_size(const struct mm_store *store)
{
	if (store->has_size)
		save_number(store, SIZE_LINK, store->max_size_bytes);
}

uint64_t mm_retention_pruned_time(const struct mm_store *store)
{
	return read_number(store, PRUNED_LINK);
}

static uint64_t size_to_prune_to(const struct mm_store *store)
{
	mm_retention_save_size(store);
	return store->has_size ? store->max_size_bytes :
				 mm_max(mm_retention_saved_bytes(store), store->max_size_bytes);
}

static int open_schedule(const struct mm_store *store)
{
	char path[PATH_MAX];
	int fd;

	MM_FORMAT(path, "%s/" SCHEDULE_FILE, store->path);
	fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd < 0 && errno != ENOENT)
		mm_log(MM_LOG_WARNING, "the store is not pruned: cannot open %s: %m", path);
	return fd;
}

static bool is_due(int fd)
{
	struct stat status;
	time_t now;

	if (fstat(fd, &status) < 0)
		return false;
	now = time(NULL);
	return status.st_mtime <= now || status.st_mtime > now + MAX_DELAY_SECONDS;
}

static int postpone(int fd, uint64_t seconds)
{
	const struct timespec when = { .tv_sec = time(NULL) +
						 (time_t)mm_min(seconds, MAX_DELAY_SECONDS) };

	if (futimens(fd, (struct timespec[]){ when, when }) == 0)
		return 0;
	mm_log(MM_LOG_WARNING, "cannot set the time of the next pruning on " SCHEDULE_FILE ": %m");
	return -1;
}

bool mm_prune_claim(const struct mm_store *store)
{
	int fd = open_schedule(store);
	bool claimed;

	if (fd < 0)
		return false;
	/* Without flock support, two nodes may prune at once, which is harmless. */
	claimed = is_due(fd) && (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
		  is_due(fd) && postpone(fd, MAX_PRUNE_SECONDS) == 0;
	close(fd);
	return claimed;
}

void mm_prune_release(const struct mm_store *store, uint64_t took_ms)
{
	uint64_t seconds = mm_max(took_ms * DELAY_FACTOR / 1000, MIN_DELAY_SECONDS);
	int fd = open_schedule(store);

	if (fd < 0)
		return;
	if (postpone(fd, seconds) == 0)
		mm_log(MM_LOG_DEBUG,
		       "pruning took %" PRIu64 " ms, so the next is due in %" PRIu64 " s", took_ms,
		       mm_min(seconds, MAX_DELAY_SECONDS));
	close(fd);
}

/* rmdir fails on a folder that holds anything else. The user's folder stays: it has the ACL. */
static void remove_empty_folders(const struct mm_store *store, struct mm_job_key key)
{
	int fd = mm_store_open(store, key, MM_BUCKET_FOLDER, MM_TO_DELETE, MM_LOG_ONLY);
	char name[24];
	bool is_gone;

	MM_FORMAT(name, "%" PRIu64, key.job_id);
	is_gone = unlinkat(fd, name, AT_REMOVEDIR) == 0;
	fd = mm_store_descend(fd, "..", MM_TO_DELETE, 0);
	MM_FORMAT(name, "%" PRIu64, mm_store_bucket_of(key.job_id));
	if (is_gone)
		unlinkat(fd, name, AT_REMOVEDIR);
	if (fd >= 0)
		close(fd);
}

struct pass {
	const struct mm_store *store;
	struct mm_pruning *pruning;
	uid_t writer;
	uint64_t oldest_ms;
	bool is_full;
	uint64_t aged_jobs; /* of those deleted */
	uint64_t pending_jobs; /* these two are past a limit, but kept */
	uint64_t stuck_jobs;
};

static bool delete_job(struct pass *pass, const struct mm_job_folder *folder, bool is_aged)
{
	const char *verdict = "deleted";
	bool is_deleted = false;

	if (mm_is_pending(pass->store, folder->key)) {
		pass->pending_jobs++;
		verdict = "kept, because it runs or its token is owed";
	} else if (mm_own_files_delete(folder) == 0) {
		pass->stuck_jobs++;
		verdict = "kept, because its files are damaged or cannot be deleted";
	} else {
		pass->aged_jobs += is_aged;
		is_deleted = true;
	}
	mm_log(MM_LOG_DEBUG, "pruning: job %" PRIu64 " of cluster %s is past %s, and is %s",
	       folder->key.job_id, folder->key.cluster, is_aged ? "store-age" : "store-size",
	       verdict);
	return is_deleted;
}

static void keep_or_delete(struct pass *pass, const struct mm_entry *entry)
{
	struct mm_pruning *pruning = pass->pruning;
	int fd = mm_store_open_job(pass->store, entry->key, MM_TO_DELETE, MM_LOG_ONLY);
	const struct mm_job_folder folder = { mm_store_list(fd), entry->key, pass->writer };
	uint64_t bytes = folder.entries ? mm_own_files_disk_usage(&folder) : 0;
	bool is_aged = entry->changed_ms < pass->oldest_ms;
	bool is_deleted = false;

	if (bytes > 0) {
		pass->is_full |= pruning->kept_bytes + bytes > pruning->max_size_bytes &&
				 pruning->kept_jobs > 0;
		is_deleted = (pass->is_full || is_aged) && delete_job(pass, &folder, is_aged);
		if (is_deleted && pruning->deleted_jobs == 0 &&
		    entry->changed_ms / 1000 > mm_retention_pruned_time(pass->store))
			save_number(pass->store, PRUNED_LINK, entry->changed_ms / 1000);
		pruning->deleted_jobs += is_deleted;
		pruning->kept_jobs += !is_deleted;
		pruning->kept_bytes += is_deleted ? 0 : bytes;
	}
	if (folder.entries)
		closedir(folder.entries);
	if (is_deleted)
		remove_empty_folders(pass->store, entry->key);
}

static void log_summary(const struct pass *pass)
{
	const struct mm_pruning *pruning = pass->pruning;
	uint64_t past_limit = pruning->deleted_jobs + pass->pending_jobs + pass->stuck_jobs;

	mm_log(past_limit > 0 ? MM_LOG_INFO : MM_LOG_DEBUG,
	       "pruned %s: deleted %" PRIu64 " jobs for store-size and %" PRIu64
	       " for store-age; kept %" PRIu64 " in %s; past a limit but kept: %" PRIu64
	       " that run or are owed a token, %" PRIu64 " that cannot be deleted",
	       pass->store->path, pruning->deleted_jobs - pass->aged_jobs, pass->aged_jobs,
	       pruning->kept_jobs, mm_size_human(pruning->kept_bytes).text, pass->pending_jobs,
	       pass->stuck_jobs);
}

int mm_store_prune(const struct mm_store *store, struct mm_pruning *pruning, struct mm_error *error)
{
	struct pass pass = { .store = store,
			     .pruning = pruning,
			     .writer = mm_pending_owner(store),
			     .oldest_ms = mm_sub_sat(mm_store_time(store), store->max_age_seconds) *
					  1000 };
	struct mm_catalogue all = { 0 };
	int result = mm_catalogue_read(store, MM_UNKNOWN, 0, &all, error);

	*pruning = (struct mm_pruning){ .max_size_bytes = size_to_prune_to(store) };
	/* A folder that could not be read only makes the store seem smaller. */
	for (size_t i = all.count; i-- > 0;)
		keep_or_delete(&pass, &all.entries[i]);
	mm_catalogue_release(&all);
	log_summary(&pass);
	return result;
}
