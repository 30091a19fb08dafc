/* The cgroup and the folder that `mem-model run` uses while it runs. */
#ifndef MM_CLI_RUN_CGROUP_H
#define MM_CLI_RUN_CGROUP_H

#include "ipc/address.h"

/* Fill in the address, and move the caller there. Fails rather than escape an existing limit. */
int mm_run_cgroup_enter(const char *step, struct mm_address *address, struct mm_error *error);

/* Wait for the monitor to exit, then remove the cgroups and the folder. */
void mm_run_cgroup_leave(const struct mm_address *address);

#endif
