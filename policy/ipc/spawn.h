/* Starting the monitor from inside slurmstepd. */
#ifndef MM_IPC_SPAWN_H
#define MM_IPC_SPAWN_H

#include "ipc/address.h"

/* Start it as a daemon outside the job's cgroup. It inherits only the listening socket. */
int mm_spawn_monitor(const struct mm_address *address, int listener, struct mm_error *error);

#endif
