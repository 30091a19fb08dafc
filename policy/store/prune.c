#include "store/prune.h"

#include "core/text.h"
#include "store/catalogue.h"
#include "store/folders.h"
#include "store/own-files.h"
#include "store/pending.h"
#include "store/retention.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* rmdir fails on a folder that holds anything else. The user's folder stays: it has the ACL. */
static void remove_empty_folders(const struct mm_store *store, struct mm_job_key key)
{
	int fd = mm_store_open_bucket(store, key, MM_TO_DELETE, MM_LOG_ONLY);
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
};

static void keep_or_delete(struct pass *pass, const struct mm_entry *entry)
{
	struct mm_pruning *pruning = pass->pruning;
	const struct mm_job_folder folder = { mm_store_list(
						      mm_store_open_job(pass->store, entry->key,
									MM_TO_DELETE, MM_LOG_ONLY)),
					      entry->key, pass->writer };
	uint64_t bytes = folder.entries ? mm_own_files_disk_usage(&folder) : 0;
	bool is_deleted = false;

	if (bytes > 0) {
		pass->is_full |= pruning->kept_bytes + bytes > pruning->max_size_bytes &&
				 pruning->kept_jobs > 0;
		is_deleted = (pass->is_full || entry->changed_ms < pass->oldest_ms) &&
			     !mm_is_pending(pass->store, entry->key) &&
			     mm_own_files_delete(&folder) > 0;
		if (is_deleted && pruning->deleted_jobs == 0)
			mm_retention_note_pruned(pass->store, entry->changed_ms / 1000);
		pruning->deleted_jobs += is_deleted;
		pruning->kept_jobs += !is_deleted;
		pruning->kept_bytes += is_deleted ? 0 : bytes;
	}
	if (folder.entries)
		closedir(folder.entries);
	if (is_deleted)
		remove_empty_folders(pass->store, entry->key);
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

	*pruning = (struct mm_pruning){ .max_size_bytes = mm_retention_bytes(store, &all) };
	/* A folder that could not be read only makes the store seem smaller. */
	for (size_t i = all.count; i-- > 0;)
		keep_or_delete(&pass, &all.entries[i]);
	mm_catalogue_release(&all);
	return result;
}
