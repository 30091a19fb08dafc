/*
 * Where a job's monitor and its cgroups are, or would be. The monitor has a folder in /run, whose
 * existence tells steps that the job is monitored.
 */
#ifndef MM_IPC_ADDRESS_H
#define MM_IPC_ADDRESS_H

#include "cgroup/tree.h"
#include "config/site.h"

#define MM_RUN_DIR "/run/mem-model"

/* In a monitor's folder. */
#define MM_SOCKET_NAME "socket"
#define MM_STATE_NAME "state"
#define MM_LOAN_NAME "loan"
#define MM_PROCESS_NAME "process" /* a symlink to the monitor's folder in /proc */

struct mm_address {
	char folder[80]; /* has the monitor's socket and state; exists while it runs */
	/* The base of our own cgroup tree; empty if Slurm's is used. */
	char base[MM_CGROUP_PATH_SIZE];
	struct mm_cgroup_paths cgroup_paths;
	struct mm_arguments settings; /* for a monitor that has to be started */
	uint64_t wait_limit_ms; /* for a busy monitor; 0 for the default */
	bool is_slurmstepds; /* false under `mem-model run` */
	bool is_in_pid_namespace; /* the caller is, and the monitor is not */
};

/* For the calling slurmstepd's job, in Slurm's tree. */
int mm_address_find(uint64_t job_id, struct mm_address *address, struct mm_error *error);

/* For a job to which Slurm gives no cgroup. */
void mm_address_choose(uint64_t job_id, const char *node, const char *step,
		       struct mm_address *address);

bool mm_address_is_monitored(const struct mm_address *address);

/* Whether the job may borrow. */
bool mm_address_has_loan(const struct mm_address *address);

/* Remove a monitor's folder, and its job's live file. */
void mm_rundir_remove(const char *folder);

#endif
