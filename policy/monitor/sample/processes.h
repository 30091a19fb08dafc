/* What a scan of the job's processes adds up to. May block: use a subprocess. */
#ifndef MM_MONITOR_SAMPLE_PROCESSES_H
#define MM_MONITOR_SAMPLE_PROCESSES_H

#include "measure/per-command.h"

/* In one scan. A walk holds the process's mmap lock. */
#define MM_MAX_WALKED_BYTES (16 * MM_GIB)

/* The sums that other tools would report. */
struct mm_process_sums {
	uint64_t count;
	uint64_t resident_bytes;
	uint64_t virtual_bytes;
	uint64_t hugetlb_bytes; /* an upper bound: a shared page counts once per process */
	bool charges_hugetlb; /* the node does */
	uint64_t mapped_file_bytes; /* resident, each page once */
	uint64_t top_resident_bytes; /* these two are the highest of any process */
	uint64_t top_virtual_bytes;
	uint64_t address_limit_bytes; /* the lowest of any, or MM_UNLIMITED */
};

struct mm_process_sums mm_processes_sum(const struct mm_processes *processes);

struct mm_per_command_request {
	const char *cgroup;
	struct mm_sample before; /* the job's latest */
	uint64_t need_bytes; /* at that sample */
	uint64_t origin_ms;
	const volatile bool *is_near_max; /* the monitor keeps this up to date during the scan */
	bool may_walk_tables; /* page tables, if that is the only way to tell commands apart */
};

struct mm_per_command_reply {
	struct mm_per_command per_command;
	uint64_t walked_bytes; /* of resident memory, in those page tables */
};

/* Call it right after reading the processes. False if the job's cgroup has gone. */
bool mm_per_command_read(const struct mm_per_command_request *request,
			 const struct mm_processes *processes, struct mm_per_command_reply *reply);

#endif
