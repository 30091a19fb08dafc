#include "store/retention.h"

#include "core/text.h"
#include "store/folders.h"
#include "store/load.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A symlink whose target is the size in bytes. */
#define SIZE_LINK ".store-size"
/* A symlink whose target is a Unix time. */
#define PRUNED_LINK ".pruned"
/* A symlink whose mtime is when a record of an older release was last seen. */
#define OLDER_RELEASE_LINK ".older-release"
#define OLDER_RELEASE_SECONDS (7L * 86400)
#define NEWEST_JOBS 20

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
	if (saved == 0)
		(void)!symlink(text, path);
	else if (symlink(text, temp_path) == 0 && rename(temp_path, path) < 0)
		unlink(temp_path);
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

void mm_retention_note_pruned(const struct mm_store *store, uint64_t time)
{
	if (time > mm_retention_pruned_time(store))
		save_number(store, PRUNED_LINK, time);
}

/* When a release that does not save its store-size last saved the job, or 0. */
static uint64_t saved_by_older_release(const struct mm_store *store, struct mm_job_key key)
{
	DIR *folder = mm_store_list(mm_store_open_job(store, key, MM_TO_DELETE, MM_LOG_ONLY));
	const struct dirent *entry;
	uint64_t saved_time = 0;

	while (folder && (entry = readdir(folder))) {
		struct mm_node_record record;

		if (entry->d_type == DT_LNK ||
		    mm_store_read_record(dirfd(folder), entry->d_name, MM_TOTALS, &record,
					 MM_LOG_ONLY) < 0)
			continue;
		if (!*record.release)
			saved_time = mm_max(saved_time, record.saved_time);
		mm_node_record_release(&record);
	}
	if (folder)
		closedir(folder);
	return saved_time;
}

static bool older_release_may_be_in_use(const struct mm_store *store,
					const struct mm_catalogue *all)
{
	char path[PATH_MAX];
	struct stat status;
	uint64_t saved_time = 0;
	bool is_marked;

	MM_FORMAT(path, "%s/" OLDER_RELEASE_LINK, store->path);
	is_marked = lstat(path, &status) == 0;
	/* The oldest job shows whether one was ever used, the newest whether one still is. */
	for (size_t i = 0; i < all->count; i++)
		if (i == 0 || i + NEWEST_JOBS >= all->count)
			saved_time = mm_max(saved_time,
					    saved_by_older_release(store, all->entries[i].key));
	if (saved_time <= (is_marked ? (uint64_t)status.st_mtime : 0))
		return is_marked && status.st_mtime + OLDER_RELEASE_SECONDS > time(NULL);
	if (symlink("seen", path) < 0)
		utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
	return true;
}

uint64_t mm_retention_bytes(const struct mm_store *store, const struct mm_catalogue *all)
{
	uint64_t saved_bytes;

	mm_retention_save_size(store);
	if (store->has_size)
		return store->max_size_bytes;
	saved_bytes = mm_retention_saved_bytes(store);
	if (saved_bytes == 0 && older_release_may_be_in_use(store, all))
		return MM_UNLIMITED;
	return mm_max(saved_bytes, store->max_size_bytes);
}
