/* One process of a job, as host/processes.h reads it. What was not read is zero. */
#ifndef MM_CORE_PROCESS_INFO_H
#define MM_CORE_PROCESS_INFO_H

#include "core/command-name.h"
#include "core/kmsg.h"

struct mm_process_info {
	uint64_t pid;

	/* MM_READ_SIZES */
	char comm[MM_PROCESS_NAME_SIZE]; /* scrubbed */
	uint64_t resident_bytes;
	uint64_t top_resident_bytes;
	uint64_t virtual_bytes;
	uint64_t top_virtual_bytes;
	uint64_t private_bytes; /* anonymous pages, resident or in swap */
	uint64_t mark_bytes; /* the most that those have been, by the kernel's high-water mark */
	uint64_t shared_bytes; /* the shared memory that it has touched */
	uint64_t file_bytes; /* resident pages of mapped files */
	uint64_t huge_bytes;
	uint64_t pinned_bytes;
	uint64_t table_bytes; /* page tables */

	/* MM_READ_COMMANDS */
	struct mm_command_name name;
	bool is_forked; /* and has not called exec, so it may share private pages */
	uint64_t parent_pid;
	uint64_t age_ms;
	uint64_t image; /* addresses that fork keeps and exec changes */
};

struct mm_processes {
	struct mm_process_info *list; /* sorted by pid */
	size_t count;
	bool is_incomplete; /* one was exiting, so the cgroup has memory that none of them shows */
};

#endif
