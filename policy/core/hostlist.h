/* Slurm's short form of a list of nodes: "n[01-03,7],rack[1-2]-gpu[0-1]". */
#ifndef MM_CORE_HOSTLIST_H
#define MM_CORE_HOSTLIST_H

#include <stdbool.h>

#define MM_HOSTLIST_MAX_NODES 200000

/* False if the list is malformed or too long; some nodes may have been visited by then. */
bool mm_hostlist_each(const char *list, void (*visit)(const char *name, void *data), void *data);

#endif
