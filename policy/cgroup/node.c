#include "cgroup/node.h"

#include "base/text.h"
#include "cgroup/file.h"
#include "cgroup/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* With several slurmd on one host, the scope's name begins with the node's. */
#define JOBS_SCOPE "*slurmstepd*.scope"

static bool lists_memory(char *controllers)
{
	while (controllers)
		if (strcmp(strsep(&controllers, " \n"), "memory") == 0)
			return true;
	return false;
}

static void probe_cgroup(int fd, struct mm_cgroup_features *features)
{
	struct stat status;
	char text[256];

	if (faccessat(fd, "memory.current", F_OK, 0) < 0)
		return;
	features->has_memory_cgroup = true;
	features->has_peak = fstatat(fd, "memory.peak", &status, 0) == 0;
	features->can_reset_peak = features->has_peak && (status.st_mode & S_IWUSR);
	/* With psi=0, some kernels have the file and refuse the read. */
	features->has_pressure = mm_file_read_at(fd, "memory.pressure", text, sizeof(text)) == 0;
	features->counts_swap = faccessat(fd, "memory.swap.current", F_OK, 0) == 0;
}

struct mm_cgroup_features mm_cgroup_features(void)
{
	struct mm_cgroup_features features = { .is_v2 = false };
	DIR *top = opendir(MM_CGROUP_MOUNT);
	const struct dirent *entry;
	char text[256];

	if (!top)
		return features;
	features.is_v2 = mm_file_read_at(dirfd(top), "cgroup.controllers", text, sizeof(text)) == 0;
	features.has_memory = features.is_v2 && lists_memory(text);
	/* The host's root cgroup has no memory files. A container's root (".") has them. */
	while (features.has_memory && !features.has_memory_cgroup && (entry = readdir(top))) {
		int fd = openat(dirfd(top), entry->d_name, O_PATH | O_DIRECTORY | O_CLOEXEC);

		if (fd >= 0) {
			probe_cgroup(fd, &features);
			close(fd);
		}
	}
	closedir(top);
	return features;
}

static void find_cgroups(const char *parent, const char *pattern, glob_t *found)
{
	glob(mm_file_path(parent, pattern).text, GLOB_NOSORT | GLOB_NOESCAPE | GLOB_ONLYDIR, NULL,
	     found);
}

void mm_cgroup_each_job(const char *known_job,
			void (*visit)(const char *path, uint64_t cgroup_id, void *data), void *data)
{
	char slice[MM_CGROUP_PATH_SIZE];
	glob_t found = { 0 };

	MM_COPY(slice, known_job ? known_job : "/*/scope/job");
	find_cgroups(dirname(dirname(slice)), JOBS_SCOPE "/*", &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i] + strlen(MM_CGROUP_MOUNT);
		char events[128];
		uint64_t id;

		if (strcmp(strrchr(path, '/'), "/system") != 0 &&
		    mm_file_read_in(path, "cgroup.events", events, sizeof(events)) == 0 &&
		    mm_file_key(events, "populated") > 0 &&
		    mm_cgroup_id(path, &id, MM_LOG_ONLY) == 0)
			visit(path, id, data);
	}
	globfree(&found);
}

static bool has_jobs(const char *path)
{
	glob_t found = { 0 };
	bool has_scope;

	find_cgroups(path, JOBS_SCOPE, &found);
	has_scope = found.gl_pathc > 0;
	globfree(&found);
	return has_scope || fnmatch(JOBS_SCOPE, strrchr(path, '/'), 0) == 0;
}

static bool is_protected(const char *path)
{
	uint64_t min_bytes = 0;
	uint64_t low_bytes = 0;

	mm_file_number_at(AT_FDCWD, mm_file_path(path, "memory.min").text, &min_bytes);
	mm_file_number_at(AT_FDCWD, mm_file_path(path, "memory.low").text, &low_bytes);
	return min_bytes > 0 || low_bytes > 0;
}

void mm_cgroup_each_service(const char *known_job, void (*visit)(const char *path, void *data),
			    void *data)
{
	char parent[MM_CGROUP_PATH_SIZE];
	char *slash;

	MM_COPY(parent, known_job);
	dirname(parent);
	/* Beside the jobs' scope, and beside its slice. Further up lie other containers. */
	for (int level = 0; level < 2 && (slash = strrchr(parent, '/')); level++) {
		glob_t found = { 0 };

		*slash = '\0';
		if (is_protected(parent))
			continue;
		find_cgroups(parent, "*", &found);
		for (size_t i = 0; i < found.gl_pathc; i++) {
			const char *path = found.gl_pathv[i] + strlen(MM_CGROUP_MOUNT);

			if (!has_jobs(path) && !is_protected(path))
				visit(path, data);
		}
		globfree(&found);
	}
}
