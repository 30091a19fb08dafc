/* The child, the cgroup and the folder that `mem-model run` uses. */
#ifndef MM_CLI_RUN_SETUP_H
#define MM_CLI_RUN_SETUP_H

#include "ipc/address.h"

#include <signal.h>
#include <stdbool.h>

/* Runs the command, once its limits are set. */
struct mm_child {
	pid_t pid;
	int wait_status; /* once it has run */
	bool exec_failed; /* the command was not found, or could not be executed */
	int gate_fd;
	sigset_t signals; /* blocked from the fork on, to be passed to it */
};

/* Execute the command, or exit 126 or 127 as a shell would. */
_Noreturn void mm_child_execute(char **command);

int mm_child_fork(struct mm_child *child, char **command);

/* Let it run, and pass signals on until it ends. Returns its exit status as a shell gives it. */
int mm_child_run(struct mm_child *child);

/* End it before it has run. */
void mm_child_discard(struct mm_child *child);

/* Fill in the address, and move the caller there. Fails rather than escape an existing limit. */
int mm_run_cgroup_enter(const char *step, struct mm_address *address, struct mm_error *error);

/* Wait for the monitor to exit, then remove the cgroups and the folder. */
void mm_run_cgroup_leave(const struct mm_address *address);

#endif
