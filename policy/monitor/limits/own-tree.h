/* A job's cgroups where Slurm makes none. In Slurm's tree, each of these does nothing. */
#ifndef MM_MONITOR_LIMITS_OWN_TREE_H
#define MM_MONITOR_LIMITS_OWN_TREE_H

#include "monitor/state/job.h"

/* Move the monitor into the tree, which systemd makes if it is not there. This waits. */
int mm_own_tree_enter(const struct mm_job *job, struct mm_error *error);

/* Make the job's cgroup and the step's. */
int mm_own_tree_add_step(const struct mm_job *job, const struct mm_message *start,
			 struct mm_error *error);

/* Name the task's cgroup; if the task has yet to run, make it and move the task there. */
int mm_own_tree_add_task(const struct mm_job *job, const struct mm_step *step,
			 const struct mm_message *task, char cgroup[MM_CGROUP_PATH_SIZE],
			 struct mm_error *error);

/* What still holds a process stays until the job's end. */
void mm_own_tree_remove_step(const struct mm_job *job, const struct mm_step *step);

/* Processes that outlive the job go back to where they came from. */
void mm_own_tree_remove(const struct mm_job *job);

#endif
