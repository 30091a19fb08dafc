/* Reaching a job's monitor, and starting one if there is none. */
#ifndef MM_IPC_CONNECT_H
#define MM_IPC_CONNECT_H

#include "ipc/address.h"

/*
 * How long to wait for the monitor. On an overloaded node it may need a long time, so time counts
 * only while it sleeps, is stopped or cannot be seen. Waits that follow each other share one
 * overall limit, because Slurm drains a node where a cancelled step takes too long in all.
 */
struct mm_timeout {
	int status_fd;
	uint64_t deadline_ms;
	unsigned idle_checks;
};

/* Open the monitor's /proc/PID/stat, which needs its owner's rights. Returns -1 if it cannot. */
int mm_timeout_open_status(const struct mm_address *address);

struct mm_timeout mm_timeout_begin(const struct mm_address *address, int status_fd);

/* Wait a while for `fd` to be readable. False when it is time to give up. */
bool mm_timeout_wait(struct mm_timeout *timeout, int fd);

/* Returns a socket on which the monitor has said hello. Takes a bounded time. */
int mm_connect(const struct mm_address *address, struct mm_error *error);

/* Whether slurmstepd has the user's euid just now, with which it cannot connect. */
bool mm_connect_lacks_privilege(const struct mm_address *address);

/* Remove the run folder of a monitor that cannot be reached or started. */
void mm_connect_abandon(const struct mm_address *address);

#endif
