/* One scan of a job's commands. May block: use a subprocess. */
#ifndef MM_MONITOR_SAMPLE_SHARES_H
#define MM_MONITOR_SAMPLE_SHARES_H

#include "core/shares.h"

struct mm_shares_request {
	const char *cgroup;
	struct mm_sample before; /* the job's latest */
	uint64_t need_bytes; /* at that sample */
	uint64_t origin_ms;
	const volatile bool *is_near_max; /* the monitor keeps this up to date during the scan */
	bool may_walk_tables; /* page tables, if that is the only way to tell commands apart */
};

struct mm_shares_reply {
	struct mm_shares shares;
	uint64_t walked_bytes; /* of resident memory, in those page tables */
};

/* Call it right after reading the processes. False if the job's cgroup has gone. */
bool mm_shares_read(const struct mm_shares_request *request, const struct mm_processes *processes,
		    struct mm_shares_reply *reply);

#endif
