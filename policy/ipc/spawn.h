/* Starting the monitor from inside slurmstepd. */
#ifndef MM_IPC_SPAWN_H
#define MM_IPC_SPAWN_H

#include "ipc/address.h"

/* Start it outside the job's cgroup, as nobody's child, with the listening socket alone. */
int mm_spawn_monitor(const struct mm_address *address, int listener, struct mm_error *error);

#endif
