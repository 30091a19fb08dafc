#include "store/retention.h"

#include "core/text.h"

#include <inttypes.h>
#include <unistd.h>

/* A symlink whose target is the size in bytes. */
#define SIZE_LINK ".store-size"
/* A symlink whose target is a Unix time. */
#define PRUNED_LINK ".pruned"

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

void mm_retention_note_pruned(const struct mm_store *store, uint64_t time)
{
	if (time > mm_retention_pruned_time(store))
		save_number(store, PRUNED_LINK, time);
}

uint64_t mm_retention_bytes(const struct mm_store *store)
{
	mm_retention_save_size(store);
	return store->has_size ? store->max_size_bytes :
				 mm_max(mm_retention_saved_bytes(store), store->max_size_bytes);
}
