/* Reads a cgroup's processes from /proc. These calls may block: use a subprocess. */
#ifndef MM_HOST_PROCESSES_H
#define MM_HOST_PROCESSES_H

#include "core/kmsg.h"
#include "core/mappings.h"

/* The sums that other tools would report. */
struct mm_process_scan {
	uint64_t count;
	uint64_t resident_bytes;
	uint64_t virtual_bytes;
	uint64_t hugetlb_bytes; /* an upper bound: a shared page counts once per process */
	uint64_t mapped_file_bytes; /* resident, each page once */
	uint64_t top_resident_bytes; /* these two are the highest VmHWM and VmPeak of any process */
	uint64_t top_virtual_bytes;
	uint64_t address_limit_bytes; /* the lowest of any, or MM_UNLIMITED */
	struct mm_process largest;
	uint64_t largest_pinned_bytes;
};

void mm_process_scan_cgroup(const char *cgroup, struct mm_process_scan *scan);

/* Returns 1 if it stopped before the last mapping, and -1 if the process is gone. */
int mm_process_mappings(uint64_t pid, struct mm_mappings *mappings);

#endif
