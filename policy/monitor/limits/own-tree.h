/* The cgroups that we make for a job where Slurm makes none. `base` is the top of that tree. */
#ifndef MM_MONITOR_LIMITS_OWN_TREE_H
#define MM_MONITOR_LIMITS_OWN_TREE_H

#include "cgroup/tree.h"

/* Move the monitor into the tree, which systemd makes if it is not there. This waits. */
int mm_own_tree_enter(const char *base, struct mm_error *error);

/* Make the job's cgroup and the step's, for tasks that are now in the cgroup `origin`. */
int mm_own_tree_add_step(const char *base, const char *origin, const char *cgroup,
			 struct mm_error *error);

/* Make the task's cgroup, and move the task there from `origin`. */
int mm_own_tree_add_task(const char *base, const char *origin, const char *cgroup, pid_t pid,
			 struct mm_error *error);

/* A cgroup that still holds a process stays until the job's end. */
void mm_own_tree_remove_step(const char *job_cgroup, const char *step);

/* Processes that outlive the job go back to `origin`, unless that is empty. */
void mm_own_tree_remove(const char *base, const char *origin);

#endif
