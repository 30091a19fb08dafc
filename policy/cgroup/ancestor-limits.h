/* The limits that a cgroup and its ancestors put on a process. */
#ifndef MM_CGROUP_ANCESTOR_LIMITS_H
#define MM_CGROUP_ANCESTOR_LIMITS_H

#include "cgroup/tree.h"

struct mm_ancestor_limits {
	uint64_t max_bytes; /* these two are the lowest; or MM_UNLIMITED */
	uint64_t max_tasks;
	char limit[MM_CGROUP_PATH_SIZE + 32]; /* the first but for the number of tasks; or empty */
};

/* Those that a move from `path` to below `kept` would shed; with NULL, all. */
struct mm_ancestor_limits mm_ancestor_limits_of(const char *path, const char *kept);

#endif
