/*
 * How long to wait for the monitor. On an overloaded node it may need a long time, so time counts
 * only while it sleeps, is stopped or cannot be seen. Waits that follow each other share one
 * overall limit, because Slurm drains a node where a cancelled step takes too long in all.
 */
#ifndef MM_IPC_TIMEOUT_H
#define MM_IPC_TIMEOUT_H

#include "ipc/address.h"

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

#endif
