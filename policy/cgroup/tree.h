/*
 * Paths in Slurm's cgroup tree, relative to the cgroup v2 mount point, and the few writes that the
 * plugin makes there itself.
 */
#ifndef MM_CGROUP_TREE_H
#define MM_CGROUP_TREE_H

#include "base/log.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define MM_CGROUP_MOUNT "/sys/fs/cgroup"
#define MM_CGROUP_PATH_SIZE 512

struct mm_cgroup_paths {
	char job[MM_CGROUP_PATH_SIZE];
	char step[MM_CGROUP_PATH_SIZE]; /* the step's tasks, without slurmstepd */
	char system[MM_CGROUP_PATH_SIZE]; /* Slurm's cgroup for processes outside any job */
};

int mm_cgroup_of_process(pid_t pid, char path[MM_CGROUP_PATH_SIZE], struct mm_error *error);

/* Derived from slurmstepd's own cgroup, since the names above it vary with version and vendor. */
int mm_cgroup_paths(const char *stepd_path, struct mm_cgroup_paths *paths, struct mm_error *error);

/* The same layout in a tree of our own. */
void mm_cgroup_paths_under(const char *base, const char *step, struct mm_cgroup_paths *paths);

/* Whether the path is a task cgroup, including the shared task_special. */
bool mm_cgroup_is_task(const char *path);

/* Whether the path is the cgroup of one task alone. */
bool mm_cgroup_is_one_task(const char *path);

/* The task's number on its node, from a path in or below its cgroup; or MM_UNKNOWN. */
uint64_t mm_cgroup_task_number(const char *path);

/* The name of the step in a path below the job's, such as "/step_0/user/task_1"; or "". */
void mm_cgroup_step_name(const char *relative, char *name, size_t size);

/* Open the cgroup's directory. */
int mm_cgroup_open(const char *path, struct mm_error *error);

/* A number that no other cgroup has had since boot, even one with the same path. */
int mm_cgroup_id(const char *path, uint64_t *id, struct mm_error *error);

/* Remove memory.high. For the plugin when it has no monitor: libcgroup is unsafe in slurmstepd. */
void mm_cgroup_unthrottle(const char *path);

/* Likewise, clear memory.oom.group. */
void mm_cgroup_ungroup(const char *path);

/* Unthrottle the job's extern step, which holds adopted processes such as ssh sessions. */
void mm_cgroup_unthrottle_extern(const char *job_path);

/* With PrologFlags=Contain there is "extern", and it keeps the job's cgroup between steps. */
bool mm_cgroup_has_step(const char *job_path, const char *step);

#endif
