#include "host/shm.h"

#include "base/text.h"
#include "base/units.h"
#include "host/subprocess.h"

#include <fts.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#define SEARCH_LIMIT_MS 1000
#define MAX_ENTRIES 10000

static void add_object(const struct mm_shm_search *search, struct mm_shm_list *list,
		       const char *name, uint64_t bytes)
{
	struct mm_shm_object object = { .bytes = bytes };

	if (bytes > search->max_size_bytes)
		return;
	MM_COPY(object.name, name);
	mm_scrub(object.name);
	list->count += bytes > 0;
	list->bytes += bytes;
	for (size_t i = 0; i < MM_SHM_NAMED; i++) {
		struct mm_shm_object displaced = list->largest[i];

		if (object.bytes > displaced.bytes) {
			list->largest[i] = object;
			object = displaced;
		}
	}
}

static void search_folder(const struct mm_shm_search *search, char *folder,
			  struct mm_shm_list *list)
{
	struct statfs kind;
	FTSENT *entry;
	FTS *tree;

	if (statfs(folder, &kind) < 0 || kind.f_type != TMPFS_MAGIC)
		return;
	tree = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	if (!tree)
		return;
	for (int seen = 0; seen < MAX_ENTRIES && (entry = fts_read(tree)); seen++)
		if (entry->fts_info == FTS_F && entry->fts_statp->st_uid == search->uid &&
		    (uint64_t)entry->fts_statp->st_ctime >= search->since_time)
			add_object(search, list, entry->fts_path,
				   (uint64_t)entry->fts_statp->st_blocks * S_BLKSIZE);
	fts_close(tree);
}

static void search_sysv(const struct mm_shm_search *search, struct mm_shm_list *list)
{
	enum { ID = 1, ATTACHED = 6, UID, CHANGED = 13, RESIDENT, SWAPPED, COLUMNS };
	FILE *segments = fopen("/proc/sysvipc/shm", "re");
	char line[512];

	while (segments && fgets(line, sizeof(line), segments)) {
		uint64_t values[COLUMNS];
		char *rest = line;
		char name[48];

		for (size_t i = 0; i < COLUMNS; i++)
			values[i] = strtoull(rest, &rest, 10);
		MM_FORMAT(name, "SysV segment %" PRIu64, values[ID]);
		if (values[UID] == search->uid && values[ATTACHED] == 0 &&
		    values[CHANGED] >= search->since_time)
			add_object(search, list, name, values[RESIDENT] + values[SWAPPED]);
	}
	if (segments)
		fclose(segments);
}

/* job_container/tmpfs and its successors hold the namespace by a mount on BASE/JOB/.ns. */
static bool has_namespace_mount(const char *table, uint64_t job_id)
{
	FILE *mounts = setmntent(table, "re");
	const struct mntent *mount;
	char suffix[32];
	bool found = false;

	MM_FORMAT(suffix, "/%" PRIu64 "/.ns", job_id);
	while (mounts && (mount = getmntent(mounts)))
		found |= strcmp(mount->mnt_type, "nsfs") == 0 && strstr(mount->mnt_dir, suffix);
	if (mounts)
		endmntent(mounts);
	return found;
}

/* Check both: we may be in the job's mount namespace, or slurmd may have its own. */
static bool has_private_mounts(uint64_t job_id)
{
	return has_namespace_mount("/proc/1/mounts", job_id) ||
	       has_namespace_mount("/proc/self/mounts", job_id);
}

static int search_as_user(const void *argument)
{
	const struct mm_shm_search *search = argument;
	struct mm_shm_list list = { .has_private_mounts = has_private_mounts(search->job_id) };
	char folders[][32] = { "/dev/shm", "/tmp", "/var/tmp", "" };

	if (mm_drop_privileges(search->uid, search->gid, "") < 0)
		return EXIT_FAILURE;
	MM_FORMAT(folders[3], "/run/user/%" PRIu64, search->uid);
	for (size_t i = 0; !list.has_private_mounts && i < MM_COUNT(folders); i++)
		search_folder(search, folders[i], &list);
	search_sysv(search, &list);
	return mm_subprocess_reply(&list, sizeof(list));
}

int mm_shm_find(const struct mm_shm_search *search, struct mm_shm_list *list)
{
	return mm_subprocess_call(SEARCH_LIMIT_MS, search_as_user, search, list, sizeof(*list));
}
