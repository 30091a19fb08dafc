#include "cgroup/members.h"

#include "base/text.h"
#include "cgroup/file.h"
#include "cgroup/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Far deeper than Slurm's tree. */
#define MAX_DEPTH 32

static void each_member(int cgroup_fd, void (*visit)(uint64_t pid, void *data), void *data)
{
	int fd = openat(cgroup_fd, "cgroup.procs", O_RDONLY | O_CLOEXEC);
	FILE *pids = fd < 0 ? NULL : fdopen(fd, "r");
	char line[32];
	uint64_t pid;

	while (pids && fgets(line, sizeof(line), pids))
		if (mm_parse_number(mm_trim(line), &pid))
			visit(pid, data);
	if (pids)
		fclose(pids);
	else if (fd >= 0)
		close(fd);
}

/* Returns its listing, or NULL if it has no children. */
static DIR *enter(int parent_fd, const char *name, void (*visit)(uint64_t pid, void *data),
		  void *data)
{
	int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = NULL;
	struct stat status;

	if (fd < 0)
		return NULL;
	each_member(fd, visit, data);
	if (fstat(fd, &status) == 0 && status.st_nlink != 2)
		listing = fdopendir(fd);
	if (!listing)
		close(fd);
	return listing;
}

static bool is_users_cgroup(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
	       strcmp(entry->d_name, "..") != 0 && strcmp(entry->d_name, "slurm") != 0;
}

/* Not fts(3): its work for each of a cgroup's many files would be a quarter of a scan. */
void mm_cgroup_each_process(const char *path, void (*visit)(uint64_t pid, void *data), void *data)
{
	DIR *listings[MAX_DEPTH];
	size_t depth;

	listings[0] = enter(AT_FDCWD, mm_file_path(path, "").text, visit, data);
	for (depth = listings[0] ? 1 : 0; depth > 0;) {
		DIR *parent = listings[depth - 1];
		const struct dirent *entry = readdir(parent);

		if (!entry) {
			closedir(listings[--depth]);
		} else if (depth < MAX_DEPTH && is_users_cgroup(entry)) {
			listings[depth] = enter(dirfd(parent), entry->d_name, visit, data);
			depth += listings[depth] != NULL;
		}
	}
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
