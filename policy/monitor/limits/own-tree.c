#include "monitor/limits/own-tree.h"

#include "base/text.h"
#include "cgroup/control.h"
#include "cgroup/subtree.h"
#include "host/scope.h"

#include <poll.h>
#include <string.h>

#define TRIES 4
#define PAUSE_MS 100

static int try_to_enter(const char *base, struct mm_error *error)
{
	uint64_t id;

	if (mm_cgroup_id(base, &id, error) < 0 && mm_scope_enter(base, MM_UNLIMITED, error) < 0)
		return -1;
	return mm_subtree_enter(base, error);
}

int mm_own_tree_enter(const char *base, struct mm_error *error)
{
	/* More than once, since systemd may be removing the scope of the step before. */
	for (int tries = 1; try_to_enter(base, error) < 0; tries++) {
		if (tries == TRIES)
			return -1;
		poll(NULL, 0, PAUSE_MS * tries);
	}
	return 0;
}

int mm_own_tree_add_step(const char *base, const char *origin, const char *cgroup,
			 struct mm_error *error)
{
	struct mm_ancestor_limits escaped = mm_ancestor_limits_of(origin, base);

	if (*escaped.limit)
		return mm_fail(error, "a cgroup of our own would escape the %s", escaped.limit);
	return mm_cgroup_create(base, cgroup, error);
}

int mm_own_tree_add_task(const char *base, const char *origin, const char *cgroup, pid_t pid,
			 struct mm_error *error)
{
	char found[MM_CGROUP_PATH_SIZE];

	if (mm_cgroup_of_process(pid, found, error) < 0)
		return -1;
	if (strcmp(found, cgroup) == 0)
		return 0;
	/* Taking it out of someone else's cgroup would free it from their limits. */
	if (strcmp(found, origin) != 0)
		return mm_fail(error, "another program has moved it to the cgroup %s", found);
	if (mm_cgroup_create(base, cgroup, error) < 0)
		return -1;
	return mm_cgroup_attach(cgroup, pid, error);
}

void mm_own_tree_remove_step(const char *job_cgroup, const char *step)
{
	char path[MM_CGROUP_PATH_SIZE];

	MM_FORMAT(path, "%s/step_%s", job_cgroup, step);
	mm_subtree_remove(path, NULL);
}

void mm_own_tree_remove(const char *base, const char *origin)
{
	struct mm_cgroup_paths cgroup_paths;

	mm_cgroup_paths_under(base, "", &cgroup_paths);
	mm_subtree_remove(cgroup_paths.job, *origin ? origin : NULL);
}
