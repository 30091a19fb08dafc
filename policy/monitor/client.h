/* Reaching a job's monitor from slurmstepd, and starting one if there is none. Needs root. */
#ifndef MM_MONITOR_CLIENT_H
#define MM_MONITOR_CLIENT_H

#include "cgroup/tree.h"

struct mm_address {
	char folder[64]; /* holds the monitor's socket and state; exists while the job is watched */
	struct mm_cgroup_places places;
};

/* Where the monitor of the calling slurmstepd's job is, or would be. */
int mm_client_locate(uint64_t job_id, struct mm_address *address, struct mm_error *error);

bool mm_client_is_watched(const struct mm_address *address);

/* Returns a socket on which the monitor has said hello. Takes a bounded time. */
int mm_client_connect(const struct mm_address *address, struct mm_error *error);

#endif
