#include "cgroup/members.h"

#include "cgroup/tree.h"
#include "core/text.h"

#include <fts.h>
#include <mntent.h>
#include <string.h>

static void each_line(const char *path, void (*visit)(uint64_t pid, void *data), void *data)
{
	FILE *pids = fopen(path, "re");
	char line[32];
	uint64_t pid;

	while (pids && fgets(line, sizeof(line), pids))
		if (mm_parse_number(mm_trim(line), &pid))
			visit(pid, data);
	if (pids)
		fclose(pids);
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
		if (strcmp(entry->fts_name, "slurm") == 0)
			fts_set(tree, entry, FTS_SKIP);
		else if (strcmp(entry->fts_name, "cgroup.procs") == 0)
			each_line(entry->fts_path, visit, data);
	}
	fts_close(tree);
}

static void count_process(uint64_t pid, void *count)
{
	(void)pid;
	++*(size_t *)count;
}

bool mm_cgroup_has_session(const char *job_path)
{
	char path[MM_CGROUP_PATH_SIZE];
	size_t count = 0;

	MM_FORMAT(path, "%s/step_extern/user", job_path);
	mm_cgroup_each_process(path, count_process, &count);
	/* Slurm keeps one sleep there, and a session has sshd and a command. */
	return count > 1;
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
