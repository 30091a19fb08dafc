/* The limits that a cgroup and its ancestors put on a process. */
#ifndef MM_CGROUP_ANCESTOR_LIMITS_H
#define MM_CGROUP_ANCESTOR_LIMITS_H

#include "cgroup/tree.h"

struct mm_ancestor_limits {
	uint64_t max_bytes; /* these two are the lowest; or MM_UNLIMITED */
	uint64_t max_tasks;
	/* Describes the first limit found, other than pids.max; empty if none. */
	char limit[MM_CGROUP_PATH_SIZE + 32];
};

/* The limits that a process would escape by moving from `path` to below `kept`; all if NULL. */
struct mm_ancestor_limits mm_ancestor_limits_of(const char *path, const char *kept);

#endif
