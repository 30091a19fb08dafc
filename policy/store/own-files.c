#include "store/own-files.h"

#include "base/text.h"
#include "store/records.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NUMBER "+([0-9])"
#define RECORD_NAME "?*." NUMBER "." NUMBER ".json"

/* In order of deletion: a temporary file may need its record to prove that it is ours. */
enum kind { TEMP_FILE, RECORD, LOCK, LINK, FOREIGN };

static const struct pattern {
	enum kind kind;
	const char *name;
	const char *target; /* of a link; NULL for a regular file */
} patterns[] = {
	{ RECORD, RECORD_NAME, NULL },
	{ TEMP_FILE, RECORD_NAME MM_TEMP_SUFFIX, NULL },
	{ LINK, MM_MEMBER_LINK NUMBER, NUMBER },
	{ LINK, MM_PARTIAL_LINK, "yes" },
	{ LINK, MM_REQUEST_LINK, NUMBER },
	{ LINK, MM_TURN_LINK NUMBER, "yes" },
	{ LOCK, MM_LOCK_LINK "@(summary|publish|kills|warnings|retry|stop|signal-*|cancel-*).[0-9]",
	  "*" },
};

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_EXTMATCH | FNM_PATHNAME) == 0;
}

static enum kind kind_of(const struct mm_job_folder *folder, const char *name, struct stat *status)
{
	const struct pattern *end = patterns + MM_COUNT(patterns);
	const struct pattern *pattern = patterns;
	char target[MM_NAME_SIZE] = "";
	int fd = dirfd(folder->entries);

	while (pattern < end && !matches(pattern->name, name))
		pattern++;
	if (pattern == end || fstatat(fd, name, status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    (status->st_uid != folder->writer && !mm_store_is_account(status->st_uid)))
		return FOREIGN;
	if (pattern->target ?
		    readlinkat(fd, name, target, sizeof(target) - 1) > 0 &&
			    matches(pattern->target, target) :
		    S_ISREG(status->st_mode) && (uint64_t)status->st_size <= MM_MAX_RECORD_BYTES)
		return pattern->kind;
	return FOREIGN;
}

uint64_t mm_own_files_disk_usage(const struct mm_job_folder *folder)
{
	const struct dirent *entry;
	struct stat status;
	uint64_t blocks = 0;
	bool has_any = false;

	rewinddir(folder->entries);
	while ((entry = readdir(folder->entries))) {
		if (kind_of(folder, entry->d_name, &status) != FOREIGN) {
			blocks += (uint64_t)status.st_blocks;
			has_any = true;
		}
	}
	if (!has_any || fstat(dirfd(folder->entries), &status) < 0)
		return 0;
	return mm_max(blocks + (uint64_t)status.st_blocks, 1) * S_BLKSIZE;
}

static bool is_record_of_job(const struct mm_job_folder *folder, const char *name)
{
	struct mm_node_record record;
	bool is_same;

	if (mm_store_read_record(dirfd(folder->entries), name, MM_TOTALS, &record, MM_LOG_ONLY) < 0)
		return false;
	is_same = record.job.job_id == folder->key.job_id && record.job.uid == folder->key.uid &&
		  strcmp(record.job.cluster, folder->key.cluster) == 0;
	mm_node_record_release(&record);
	return is_same;
}

static bool is_safe_to_delete(const struct mm_job_folder *folder, const char *name, enum kind kind)
{
	char record[NAME_MAX + 1];

	if (kind > RECORD || is_record_of_job(folder, name))
		return true;
	MM_FORMAT(record, "%.*s", (int)(strlen(name) - strlen(MM_TEMP_SUFFIX)), name);
	return kind == TEMP_FILE && is_record_of_job(folder, record);
}

static size_t delete_kinds(const struct mm_job_folder *folder, enum kind first, enum kind last)
{
	const struct dirent *entry;
	struct stat status;
	size_t count = 0;

	rewinddir(folder->entries);
	while ((entry = readdir(folder->entries))) {
		enum kind kind = kind_of(folder, entry->d_name, &status);

		if (kind < first || kind > last || !is_safe_to_delete(folder, entry->d_name, kind))
			continue;
		if (unlinkat(dirfd(folder->entries), entry->d_name, 0) == 0)
			count++;
		else
			mm_fail(MM_LOG_ONLY, "cannot delete %s of job %" PRIu64 ": %m",
				entry->d_name, folder->key.job_id);
	}
	return count;
}

size_t mm_own_files_delete(const struct mm_job_folder *folder)
{
	size_t temp_files = delete_kinds(folder, TEMP_FILE, TEMP_FILE);

	return temp_files + delete_kinds(folder, RECORD, LINK);
}

void mm_own_files_delete_locks(const struct mm_job_folder *folder)
{
	delete_kinds(folder, LOCK, LOCK);
}
