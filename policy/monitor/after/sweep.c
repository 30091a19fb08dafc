#include "monitor/after/sweep.h"

#include "base/text.h"
#include "cgroup/node.h"
#include "ipc/address.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

struct search {
	uint64_t cgroup_id;
	bool is_found;
};

static void compare(const char *path, uint64_t cgroup_id, void *data)
{
	struct search *search = data;

	(void)path;
	search->is_found |= cgroup_id == search->cgroup_id;
}

/* In Slurm's tree, a folder's name is JOB_ID.CGROUP_ID. */
static bool is_abandoned(const char *name, const char *job_cgroup)
{
	const char *dot = strchr(name, '.');
	struct search search = { 0 };
	char link[PATH_MAX];

	MM_FORMAT(link, MM_RUN_DIR "/%s/" MM_PROCESS_NAME, name);
	if (!dot || !mm_parse_number(dot + 1, &search.cgroup_id) || access(link, F_OK) == 0)
		return false;
	mm_cgroup_each_job(job_cgroup, compare, &search);
	return !search.is_found;
}

void mm_sweep_run_folders(const char *job_cgroup)
{
	DIR *folders = opendir(MM_RUN_DIR);
	const struct dirent *entry;
	char path[PATH_MAX];

	if (!folders)
		return;
	while ((entry = readdir(folders))) {
		if (!is_abandoned(entry->d_name, job_cgroup))
			continue;
		MM_FORMAT(path, MM_RUN_DIR "/%s", entry->d_name);
		mm_log(MM_LOG_DEBUG, "removing %s, whose job and monitor are gone", path);
		mm_rundir_remove(path);
	}
	closedir(folders);
}
