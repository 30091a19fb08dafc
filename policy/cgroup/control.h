/* Changing cgroups. Not for use inside slurmstepd: libcgroup, if used, keeps global state. */
#ifndef MM_CGROUP_CONTROL_H
#define MM_CGROUP_CONTROL_H

#include "limits/limits.h"

#include <sys/types.h>

/* Write those of the wanted limits that differ from the ones in force. */
int mm_cgroup_set_limits(const char *path, struct mm_limits in_force, struct mm_limits wanted,
			 struct mm_error *error);

/* Set memory.oom.group, so that an OOM kill ends all the cgroup's processes. */
int mm_cgroup_set_oom_group(const char *path, struct mm_error *error);

int mm_cgroup_limit_swap(const char *path, uint64_t bytes, struct mm_error *error);

/* Evict that much of its coldest page cache, or what there is. This may wait for a disk. */
void mm_cgroup_reclaim(const char *path, uint64_t bytes);

/* These two are for a tree of our own, never Slurm's. */
int mm_cgroup_create(const char *base, const char *path, struct mm_error *error);
int mm_cgroup_attach(const char *path, pid_t pid, struct mm_error *error);

#endif
