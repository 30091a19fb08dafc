/* The sums over a job's processes that other tools would report. May block: use a subprocess. */
#ifndef MM_MONITOR_SAMPLE_SUMS_H
#define MM_MONITOR_SAMPLE_SUMS_H

#include "core/process-info.h"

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

struct mm_process_sums mm_sums_read(const struct mm_processes *processes);

#endif
