/*
 * The cgroups that we make ourselves, under a delegated base cgroup, and the limits above them. A
 * cgroup that enables the memory controller for its children cannot hold processes, so ours run in
 * BASE/system.
 */
#ifndef MM_CGROUP_SUBTREE_H
#define MM_CGROUP_SUBTREE_H

#include "cgroup/tree.h"

/* Whether the caller is the only process in `base`, and may create cgroups under it. */
bool mm_subtree_is_possible(const char *base);

/* Move the caller to BASE/system, and enable the memory controller for the base's children. */
int mm_subtree_enter(const char *base, struct mm_error *error);

/* Remove the job's cgroups, and restore the base to its earlier state. */
void mm_subtree_leave(const char *base);

/* Create the cgroup and its missing parents, changing nothing above the base. */
int mm_subtree_create(const char *base, const char *path, struct mm_error *error);

/*
 * Remove the cgroup tree, after moving its processes to `destination`. With NULL, cgroups that have
 * processes are left in place.
 */
void mm_subtree_remove(const char *path, const char *destination);

/* Signal every process in the cgroup and below it. */
void mm_subtree_signal(const char *path, int number);

/* Kill the tasks of all of a job's steps but the extern one, the script first. */
void mm_subtree_kill_steps(const char *job_path);

/* The limits that a cgroup and its ancestors put on a process. */
struct mm_ancestor_limits {
	uint64_t max_bytes; /* these two are the lowest; or MM_UNLIMITED */
	uint64_t max_tasks;
	/* Describes the first limit found, other than pids.max; empty if none. */
	char limit[MM_CGROUP_PATH_SIZE + 32];
};

/* The limits that a process would escape by moving from `path` to below `kept`; all if NULL. */
struct mm_ancestor_limits mm_ancestor_limits_of(const char *path, const char *kept);

#endif
