/* Runs the command of `mem-model run` in a child that waits until its limits are set. */
#ifndef MM_CLI_CHILD_H
#define MM_CLI_CHILD_H

#include <signal.h>
#include <stdbool.h>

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

#endif
