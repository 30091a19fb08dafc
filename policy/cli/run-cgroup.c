#include "cli/run-cgroup.h"

#include "cgroup/ancestor-limits.h"
#include "cgroup/subtree.h"
#include "clock.h"
#include "core/text.h"
#include "host/scope.h"
#include "ipc/rundir.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MONITOR_END_MS 3000

static int find_base(char base[MM_CGROUP_PATH_SIZE], struct mm_error *error)
{
	char own[MM_CGROUP_PATH_SIZE];
	struct mm_ancestor_limits escaped;

	if (mm_cgroup_of_process(getpid(), own, error) < 0)
		return -1;
	/* Slurm would lose track of processes moved to a new cgroup, even one in its tree. */
	if (mm_cgroup_is_task(own))
		return mm_fail(error, "this is inside a Slurm job or another mem-model run; give "
				      "the options to sbatch, srun or that run");
	mm_format(base, MM_CGROUP_PATH_SIZE, "%s", own);
	if (mm_subtree_is_possible(own))
		return 0;
	mm_scope_find_slice(own, base);
	escaped = mm_ancestor_limits_of(own, base);
	if (*escaped.limit)
		return mm_fail(error,
			       "a new cgroup would escape the %s; to stay under it, be the only "
			       "process there (use exec), and have it delegated to you",
			       escaped.limit);
	mm_append(base, MM_CGROUP_PATH_SIZE, "/mem-model-run-%d-%" PRIu64 ".scope", (int)getpid(),
		  mm_now_ms());
	return mm_scope_enter(base, escaped.max_tasks, error);
}

static int make_folder(struct mm_address *address, struct mm_error *error)
{
	MM_FORMAT(address->folder, "/run/user/%u", geteuid());
	if (geteuid() == 0) {
		MM_COPY(address->folder, MM_RUN_DIR);
		mkdir(address->folder, 0700);
	} else if (access(address->folder, W_OK) < 0) {
		MM_COPY(address->folder, "/tmp");
	}
	MM_APPEND(address->folder, "/mem-model-run.XXXXXX");
	return mkdtemp(address->folder) ? 0 :
					  mm_fail(error, "cannot create %s: %m", address->folder);
}

int mm_run_cgroup_enter(const char *step, struct mm_address *address, struct mm_error *error)
{
	if (find_base(address->base, error) < 0 || make_folder(address, error) < 0)
		return -1;
	mm_cgroup_paths_under(address->base, step, &address->cgroup_paths);
	if (mm_subtree_enter(address->base, error) == 0)
		return 0;
	rmdir(address->folder);
	mm_subtree_leave(address->base);
	return -1;
}

void mm_run_cgroup_leave(const struct mm_address *address)
{
	uint64_t deadline_ms = mm_now_ms() + MONITOR_END_MS;

	while (mm_address_is_monitored(address) && mm_now_ms() < deadline_ms)
		poll(NULL, 0, 5);
	mm_rundir_remove(address->folder);
	mm_subtree_leave(address->base);
}
