#include "ipc/address.h"

#include "base/log.h"
#include "base/text.h"
#include "store/live.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Its owner is not known here. A user's folder goes with their last job. */
static void remove_live_file(const char *name)
{
	DIR *users = opendir(MM_LIVE_DIR);
	const struct dirent *entry;
	char path[PATH_MAX];

	if (!users)
		return;
	while ((entry = readdir(users))) {
		MM_FORMAT(path, "%s/%s", entry->d_name, name);
		if (*entry->d_name != '.' && unlinkat(dirfd(users), path, 0) == 0)
			unlinkat(dirfd(users), entry->d_name, AT_REMOVEDIR);
	}
	closedir(users);
}

void mm_rundir_remove(const char *folder)
{
	/* The socket last: once it is gone, a step may start a new monitor here. */
	static const char *const names[] = { MM_STATE_NAME, MM_LOAN_NAME, MM_PROCESS_NAME,
					     MM_SOCKET_NAME };
	char path[PATH_MAX];

	remove_live_file(basename(folder));
	for (size_t i = 0; i < MM_COUNT(names); i++) {
		MM_FORMAT(path, "%s/%s", folder, names[i]);
		unlink(path);
	}
	if (rmdir(folder) < 0)
		mm_log(MM_LOG_DEBUG, "cannot remove %s: %m", folder);
}

int mm_address_find(uint64_t job_id, struct mm_address *address, struct mm_error *error)
{
	char own[MM_CGROUP_PATH_SIZE];
	uint64_t id;

	if (mm_cgroup_of_process(getpid(), own, error) < 0 ||
	    mm_cgroup_paths(own, &address->cgroup_paths, error) < 0 ||
	    mm_cgroup_id(address->cgroup_paths.job, &id, error) < 0)
		return -1;
	/* The job id alone recurs: on a requeue, and with several slurmd on one host. */
	MM_FORMAT(address->folder, MM_RUN_DIR "/%" PRIu64 ".%" PRIu64, job_id, id);
	return 0;
}

/* A node name may be too long for a socket path, or invalid in a systemd unit name. */
static uint64_t hash_of(const char *text)
{
	uint64_t hash = 0;

	for (; *text; text++)
		hash = (hash * 131 + (unsigned char)*text) % 1000000007;
	return hash;
}

void mm_address_choose(uint64_t job_id, const char *node, const char *step,
		       struct mm_address *address)
{
	char name[48];

	MM_FORMAT(name, "%" PRIu64 ".n%" PRIu64, job_id, hash_of(node));
	MM_FORMAT(address->folder, MM_RUN_DIR "/%s", name);
	MM_FORMAT(address->base, "/system.slice/mem-model-%s.scope", name);
	mm_cgroup_paths_under(address->base, step, &address->cgroup_paths);
}

bool mm_address_is_monitored(const struct mm_address *address)
{
	return access(address->folder, F_OK) == 0;
}

bool mm_address_has_loan(const struct mm_address *address)
{
	char path[PATH_MAX];

	MM_FORMAT(path, "%s/" MM_LOAN_NAME, address->folder);
	return access(path, F_OK) == 0;
}
