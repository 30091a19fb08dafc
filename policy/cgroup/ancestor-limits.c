#include "cgroup/ancestor-limits.h"

#include "cgroup/file.h"
#include "core/text.h"
#include "core/units.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char *const limit_files[] = { "memory.max",       "memory.high", "memory.swap.max",
					   "memory.swap.high", "cpu.max",     "cpuset.cpus",
					   "cpuset.mems",      "io.max",      "hugetlb.*.max",
					   "misc.max",	       "rdma.max" };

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
	for (const char *at = text; *at && strncmp(text, "max", 3) != 0; at++)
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
	size_t length = strlen(ancestor);

	return strncmp(ancestor, path, length) == 0 && (!path[length] || path[length] == '/');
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
