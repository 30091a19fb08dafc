/* Starting the monitor from inside slurmstepd. */
#ifndef MM_MONITOR_SPAWN_H
#define MM_MONITOR_SPAWN_H

#include "core/error.h"

/* Start it in the given cgroup, as nobody's child, with the listening socket alone. */
int mm_spawn_monitor(const char *folder, const char *cgroup, int listener, struct mm_error *error);

#endif
