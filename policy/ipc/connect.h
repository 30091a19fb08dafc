/* Reaching a job's monitor, and starting one if there is none. */
#ifndef MM_IPC_CONNECT_H
#define MM_IPC_CONNECT_H

#include "ipc/address.h"

/* Returns a socket on which the monitor has said hello. Takes a bounded time. */
int mm_connect(const struct mm_address *address, struct mm_error *error);

/* Whether slurmstepd has the user's euid just now, with which it cannot connect. */
bool mm_connect_lacks_privilege(const struct mm_address *address);

/* Remove the run folder of a monitor that cannot be reached or started. */
void mm_connect_abandon(const struct mm_address *address);

#endif
