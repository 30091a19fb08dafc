/* Parses one job's OOM kills from the kernel log. Reveals nothing about other jobs. */
#ifndef MM_MEASURE_KMSG_H
#define MM_MEASURE_KMSG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MM_PROCESS_NAME_SIZE 16
#define MM_KMSG_CGROUP_SIZE 128
#define MM_KMSG_LARGEST 4

struct mm_process {
	uint64_t pid;
	char name[MM_PROCESS_NAME_SIZE]; /* scrubbed */
	uint64_t resident_bytes; /* 0 if not known */
};

struct mm_kernel_kill {
	struct mm_process victim;
	/* Its cgroup, relative to the job's: "/step_0/user/task_1". */
	char victim_cgroup[MM_KMSG_CGROUP_SIZE];
	bool limit_is_jobs; /* the limit was in the job's tree; otherwise the node ran out */
	bool is_numa_bound; /* only the NUMA nodes that the job may use ran out */
	char limit_cgroup[MM_KMSG_CGROUP_SIZE];
	struct mm_process largest[MM_KMSG_LARGEST]; /* under that limit, the victim included */
};

/* Zero-initialize, then set the first two fields. */
struct mm_kmsg_reader {
	const char *job_cgroup;
	uint64_t page_bytes;
	struct mm_kernel_kill kill; /* the latest */
	size_t table_columns; /* while inside a table of tasks */
	struct mm_process table[MM_KMSG_LARGEST];
	unsigned times_killed;
};

enum mm_kmsg_event {
	MM_KMSG_NOTHING,
	MM_KMSG_KILL, /* it is in the reader's `kill` */
	MM_KMSG_COUNTED_TWICE, /* memory.oom.group kills the same victim again */
};

/* Parse one record of /dev/kmsg. */
enum mm_kmsg_event mm_kmsg_read(struct mm_kmsg_reader *reader, const char *record);

/* Call after lost records: the task table read so far may belong to another kill. */
void mm_kmsg_note_gap(struct mm_kmsg_reader *reader);

#endif
