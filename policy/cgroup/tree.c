#include "cgroup/tree.h"

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cgroup/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int mm_cgroup_of_process(pid_t pid, char path[MM_CGROUP_PATH_SIZE], struct mm_error *error)
{
	char name[64];
	char text[4096];
	char *rest = text;
	const char *line;

	/* A hybrid node has a v2 line too, for a tree with no controllers. */
	if (access(MM_CGROUP_MOUNT "/cgroup.controllers", F_OK) < 0)
		return mm_fail(error, "this node does not use cgroup v2");
	MM_FORMAT(name, "/proc/%d/cgroup", (int)pid);
	if (mm_file_read_at(AT_FDCWD, name, text, sizeof(text)) < 0)
		return mm_fail(error, "cannot read %s: %m", name);
	while ((line = strsep(&rest, "\n")))
		if (mm_skip_prefix(line, "0::") &&
		    mm_format(path, MM_CGROUP_PATH_SIZE, "%s", line + 3))
			return 0;
	return mm_fail(error, "this node does not use cgroup v2");
}

static void cut_last_component(char *path)
{
	char *slash = strrchr(path, '/');

	if (slash)
		*slash = '\0';
}

int mm_cgroup_paths(const char *stepd_path, struct mm_cgroup_paths *paths, struct mm_error *error)
{
	char path[MM_CGROUP_PATH_SIZE];

	if (!MM_COPY(path, stepd_path) || fnmatch("/*/step_*/slurm", path, 0) != 0)
		return mm_fail(error, "Slurm's other cgroup plugins need cgroup v2 and "
				      "ProctrackType=proctrack/cgroup as well");
	cut_last_component(path);
	MM_FORMAT(paths->step, "%s/user", path);
	cut_last_component(path);
	MM_COPY(paths->job, path);
	cut_last_component(path);
	MM_FORMAT(paths->system, "%s/system", path);
	return 0;
}

void mm_cgroup_paths_under(const char *base, const char *step, struct mm_cgroup_paths *paths)
{
	if (strcmp(base, "/") == 0)
		base = "";
	MM_FORMAT(paths->job, "%s/job", base);
	MM_FORMAT(paths->step, "%s/job/step_%s/user", base, step);
	MM_FORMAT(paths->system, "%s/system", base);
}

bool mm_cgroup_is_task(const char *path)
{
	return fnmatch("*/user/task_*", path, 0) == 0;
}

bool mm_cgroup_is_one_task(const char *path)
{
	/* Without a task or accounting plugin that uses cgroups, all ranks share task_special. */
	return fnmatch("*/user/task_[0-9]*", path, 0) == 0;
}

uint64_t mm_cgroup_task_number(const char *path)
{
	static const char task[] = "/user/task_";

	if (!mm_cgroup_is_one_task(path))
		return MM_UNKNOWN;
	return strtoull(strstr(path, task) + strlen(task), NULL, 10);
}

void mm_cgroup_step_name(const char *relative, char *name, size_t size)
{
	const char *start = strncmp(relative, "/step_", 6) == 0 ? relative + 6 : "";

	mm_format(name, size, "%.*s", (int)strcspn(start, "/"), start);
}

int mm_cgroup_open(const char *path, struct mm_error *error)
{
	struct mm_file_path full = mm_file_path(path, "");
	int fd = open(full.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? mm_fail(error, "cannot open %s: %m", full.text) : fd;
}

int mm_cgroup_id(const char *path, uint64_t *id, struct mm_error *error)
{
	struct stat status;
	int fd = mm_cgroup_open(path, error);
	int result;

	if (fd < 0)
		return -1;
	result = fstat(fd, &status);
	if (result < 0)
		mm_fail(error, "cannot stat cgroup %s: %m", path);
	else
		*id = status.st_ino;
	close(fd);
	return result;
}

/* A step may have no cgroup, or none yet. */
static void reset(const char *path, const char *file, const char *value)
{
	if (mm_file_write_in(path, file, value) < 0)
		mm_log(errno == ENOENT ? MM_LOG_DEBUG : MM_LOG_WARNING,
		       "cannot set %s of %s to %s: %m", file, path, value);
}

void mm_cgroup_unthrottle(const char *path)
{
	reset(path, "memory.high", "max");
}

void mm_cgroup_ungroup(const char *path)
{
	reset(path, "memory.oom.group", "0");
}

void mm_cgroup_unthrottle_extern(const char *job_path)
{
	char path[MM_CGROUP_PATH_SIZE];

	MM_FORMAT(path, "%s/step_extern/user", job_path);
	mm_cgroup_unthrottle(path);
}

bool mm_cgroup_has_step(const char *job_path, const char *step)
{
	char path[sizeof(MM_CGROUP_MOUNT) + MM_CGROUP_PATH_SIZE];

	MM_FORMAT(path, MM_CGROUP_MOUNT "%s/step_%s", job_path, step);
	return access(path, F_OK) == 0;
}
