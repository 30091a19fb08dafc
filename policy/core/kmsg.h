/* Picking one job's OOM kills out of the kernel's log. Nothing of another job's comes out. */
#ifndef MM_CORE_KMSG_H
#define MM_CORE_KMSG_H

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
	char victim_place[MM_KMSG_CGROUP_SIZE]; /* its cgroup below the job's: "/step_0/user/task_1"
						 */
	bool limit_is_jobs; /* the job's own or one within it; else the node ran out */
	bool is_numa_bound; /* only the part of the node that it may use did */
	char limit_place[MM_KMSG_CGROUP_SIZE];
	struct mm_process largest[MM_KMSG_LARGEST]; /* under that limit, the victim included */
};

/* Start from zeros, with the first two fields set. */
struct mm_kmsg_reader {
	const char *job_cgroup;
	uint64_t page_bytes;
	struct mm_kernel_kill kill; /* the latest */
	size_t table_columns; /* while inside a table of tasks */
	struct mm_process table[MM_KMSG_LARGEST];
	unsigned times_killed;
};

enum mm_kmsg_news {
	MM_KMSG_NOTHING,
	MM_KMSG_KILL, /* it is in the reader's `kill` */
	MM_KMSG_COUNTED_TWICE, /* memory.oom.group kills the same victim again */
};

/* Take one record as /dev/kmsg gives it. */
enum mm_kmsg_news mm_kmsg_read(struct mm_kmsg_reader *reader, const char *record);

/* Records were lost, so a table in progress may not be the next summary's. */
void mm_kmsg_note_gap(struct mm_kmsg_reader *reader);

#endif
