#include "cgroup/subtree.h"

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cgroup/file.h"
#include "cgroup/members.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Processes may fork while they are moved. */
#define REMOVAL_ROUNDS 5

static const char *const limit_files[] = { "memory.max",       "memory.high", "memory.swap.max",
					   "memory.swap.high", "cpu.max",     "cpuset.cpus",
					   "cpuset.mems",      "io.max",      "hugetlb.*.max",
					   "misc.max",	       "rdma.max" };

static bool has_memory_controller(const char *cgroup)
{
	char text[256];

	return mm_file_read_in(cgroup, "cgroup.controllers", text, sizeof(text)) == 0 &&
	       strstr(text, "memory");
}

bool mm_subtree_is_possible(const char *base)
{
	char members[64];
	uint64_t only;

	return mm_file_read_in(base, "cgroup.procs", members, sizeof(members)) == 0 &&
	       mm_parse_number(mm_trim(members), &only) && has_memory_controller(base) &&
	       access(mm_file_path(base, "cgroup.subtree_control").text, W_OK) == 0 &&
	       access(mm_file_path(base, "system").text, F_OK) < 0 &&
	       access(mm_file_path(base, "job").text, F_OK) < 0;
}

static int make_folder(const char *cgroup, const char *name)
{
	return mkdir(mm_file_path(cgroup, name).text, 0755) < 0 && errno != EEXIST ? -1 : 0;
}

int mm_subtree_enter(const char *base, struct mm_error *error)
{
	if (!has_memory_controller(base))
		return mm_fail(error, "the memory controller is not delegated to %s", base);
	if (make_folder(base, "system") < 0 ||
	    mm_file_write_in(base, "system/cgroup.procs", "0") < 0 ||
	    mm_file_write_in(base, "cgroup.subtree_control", "+memory") < 0)
		return mm_fail(error, "cannot make a cgroup under %s: %m", base);
	return 0;
}

void mm_subtree_leave(const char *base)
{
	struct mm_cgroup_paths paths;

	mm_cgroup_paths_under(base, "", &paths);
	mm_subtree_remove(paths.job, paths.system);
	mm_file_write_in(base, "cgroup.subtree_control", "-memory");
	mm_subtree_remove(paths.system, base);
}

int mm_subtree_create(const char *base, const char *path, struct mm_error *error)
{
	char part[MM_CGROUP_PATH_SIZE];

	for (size_t end = strlen(base); path[end];) {
		MM_FORMAT(part, "%.*s", (int)end, path);
		if (mm_file_write_in(part, "cgroup.subtree_control", "+memory") < 0)
			return mm_fail(error, "cannot use the memory controller under %s: %m",
				       part);
		end += 1 + strcspn(path + end + 1, "/");
		MM_FORMAT(part, "%.*s", (int)end, path);
		if (make_folder(part, "") < 0)
			return mm_fail(error, "cannot make the cgroup %s: %m", part);
	}
	return 0;
}

static void move_process(uint64_t pid, void *destination)
{
	char text[24];

	MM_FORMAT(text, "%" PRIu64, pid);
	if (pid > 0)
		mm_file_write_in(destination, "cgroup.procs", text);
}

static int remove_folder(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)walk;
	if (type == FTW_DP && rmdir(path) < 0)
		mm_log(MM_LOG_DEBUG, "cannot remove %s: %m", path);
	return 0;
}

void mm_subtree_remove(const char *path, const char *destination)
{
	struct mm_file_path folder = mm_file_path(path, "");

	for (int left = destination ? REMOVAL_ROUNDS : 1;
	     left > 0 && access(folder.text, F_OK) == 0; left--) {
		if (destination)
			mm_cgroup_each_process(path, move_process, (void *)destination);
		nftw(folder.text, remove_folder, 8, FTW_DEPTH | FTW_PHYS);
	}
}

static void signal_process(uint64_t pid, void *number)
{
	/* A process of another pid namespace is listed as 0. */
	if (pid > 0)
		kill((pid_t)pid, *(const int *)number);
}

void mm_subtree_signal(const char *path, int number)
{
	if (number != SIGKILL)
		mm_cgroup_each_process(path, signal_process, &number);
	else if (mm_file_write_in(path, "cgroup.kill", "1") < 0 && errno != ENOENT)
		mm_log(MM_LOG_WARNING, "cannot kill the processes of %s: %m", path);
}

static void kill_step(const char *job_path, const char *name)
{
	char path[MM_CGROUP_PATH_SIZE];

	MM_FORMAT(path, "%s/%s/user", job_path, name);
	mm_subtree_signal(path, SIGKILL);
}

void mm_subtree_kill_steps(const char *job_path)
{
	DIR *folder;
	const struct dirent *entry;

	kill_step(job_path, "step_batch");
	folder = opendir(mm_file_path(job_path, "").text);
	if (!folder)
		return;
	while ((entry = readdir(folder)))
		if (mm_skip_prefix(entry->d_name, "step_") &&
		    strcmp(entry->d_name, "step_extern") != 0)
			kill_step(job_path, entry->d_name);
	closedir(folder);
}

static bool is_limit_file(const char *name)
{
	for (size_t i = 0; i < MM_COUNT(limit_files); i++)
		if (fnmatch(limit_files[i], name, 0) == 0)
			return true;
	return false;
}

/* A limit is a number, alone or after a key. Older kernels give hugetlb's "max" as nearly 2^63. */
static bool sets_limit(const char *text)
{
	for (const char *at = text; *at && !mm_skip_prefix(text, "max"); at++)
		if (isdigit((unsigned char)*at) && (at == text || strchr(" =", at[-1])))
			return strtoull(at, NULL, 10) < UINT64_C(1) << 62;
	return false;
}

static void add_limits(const char *path, struct mm_ancestor_limits *ancestors)
{
	int fd = mm_cgroup_open(path, MM_LOG_ONLY);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;
	uint64_t number;
	char text[512];

	if (!folder)
		return;
	if (mm_file_number_at(fd, "memory.max", &number) == 0)
		ancestors->max_bytes = mm_min(ancestors->max_bytes, number);
	if (mm_file_number_at(fd, "pids.max", &number) == 0)
		ancestors->max_tasks = mm_min(ancestors->max_tasks, number);
	while (!*ancestors->limit && (entry = readdir(folder)))
		if (is_limit_file(entry->d_name) &&
		    mm_file_read_at(fd, entry->d_name, text, sizeof(text)) == 0 && sets_limit(text))
			MM_FORMAT(ancestors->limit, "%s of %s", entry->d_name, path);
	closedir(folder);
}

static bool is_ancestor_of(const char *ancestor, const char *path)
{
	const char *rest = mm_skip_prefix(path, ancestor);

	return rest && (!*rest || *rest == '/');
}

struct mm_ancestor_limits mm_ancestor_limits_of(const char *path, const char *kept)
{
	struct mm_ancestor_limits ancestors = { MM_UNLIMITED, MM_UNLIMITED, "" };
	char ancestor[MM_CGROUP_PATH_SIZE];

	MM_COPY(ancestor, path);
	/* Include the root cgroup, which has limits in a container. */
	while (!kept || !is_ancestor_of(ancestor, kept)) {
		char *slash = strrchr(ancestor, '/');

		add_limits(ancestor, &ancestors);
		if (!slash)
			break;
		*slash = '\0';
	}
	return ancestors;
}
