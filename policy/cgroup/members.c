#include "cgroup/members.h"

#include "cgroup/tree.h"
#include "core/text.h"

#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>

static void each_member(const char *folder, void (*visit)(uint64_t pid, void *data), void *data)
{
	char path[PATH_MAX];
	char line[32];
	uint64_t pid;
	FILE *pids;

	MM_FORMAT(path, "%s/cgroup.procs", folder);
	pids = fopen(path, "re");
	while (pids && fgets(line, sizeof(line), pids))
		if (mm_parse_number(mm_trim(line), &pid))
			visit(pid, data);
	if (pids)
		fclose(pids);
}

/* Listing a cgroup's files costs more than reading its processes. */
static bool is_leaf(const char *folder)
{
	struct stat status;

	return stat(folder, &status) == 0 && status.st_nlink == 2;
}

void mm_cgroup_each_process(const char *path, void (*visit)(uint64_t pid, void *data), void *data)
{
	char top[sizeof(MM_CGROUP_MOUNT) + MM_CGROUP_PATH_SIZE];
	FTS *tree;

	MM_FORMAT(top, MM_CGROUP_MOUNT "%s", path);
	tree = fts_open((char *[]){ top, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	if (!tree)
		return;
	for (FTSENT *entry; (entry = fts_read(tree));) {
		bool is_slurms = strcmp(entry->fts_name, "slurm") == 0;

		if (entry->fts_info != FTS_D)
			continue;
		if (!is_slurms)
			each_member(entry->fts_path, visit, data);
		if (is_slurms || is_leaf(entry->fts_path))
			fts_set(tree, entry, FTS_SKIP);
	}
	fts_close(tree);
}

struct census {
	size_t count;
	uint64_t last_pid;
};

static void count_process(uint64_t pid, void *data)
{
	struct census *census = data;

	census->count++;
	census->last_pid = pid;
}

bool mm_cgroup_has_session(const char *job_path)
{
	char path[MM_CGROUP_PATH_SIZE];
	struct census census = { 0 };
	struct stat status;

	MM_FORMAT(path, "%s/step_extern/user", job_path);
	mm_cgroup_each_process(path, count_process, &census);
	if (census.count != 1)
		return census.count > 1;
	/* Older versions of Slurm keep one sleep there, as root. */
	MM_FORMAT(path, "/proc/%" PRIu64, census.last_pid);
	return stat(path, &status) == 0 && status.st_uid != 0;
}

bool mm_cgroup_charges_hugetlb(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	bool charges = false;

	while (mounts && (mount = getmntent(mounts)))
		if (strcmp(mount->mnt_dir, MM_CGROUP_MOUNT) == 0)
			charges = hasmntopt(mount, "memory_hugetlb_accounting") != NULL;
	if (mounts)
		endmntent(mounts);
	return charges;
}
