/* The reader of /proc for a job's processes and their files. */
#ifndef MM_HOST_PROCESSES_H
#define MM_HOST_PROCESSES_H

#include "measure/mappings.h"
#include "measure/page-cache.h"
#include "measure/per-command.h"

/* Each includes those before it. */
enum mm_process_detail {
	MM_READ_PIDS,
	MM_READ_SIZES, /* status */
	MM_READ_COMMANDS, /* stat, cmdline and exe */
};

/* `batch_script` is as in struct mm_command_line. Free the list. */
struct mm_processes mm_processes_read(const char *cgroup, enum mm_process_detail detail,
				      const char *batch_script);

/* Sets the sizes of process->pid; false if it is exiting. This waits for no lock of the process. */
bool mm_process_read_sizes(struct mm_process_info *process);

/* True if it is exiting or gone. Mostly finds out without holding its memory. */
bool mm_process_is_exiting(uint64_t pid);

/* Sets its comm alone, which never holds its memory. False if it is gone. */
bool mm_process_read_comm(struct mm_process_info *process);

/*
 * Sets its comm, and the signals that it blocks, ignores or catches, with signal N as bit N - 1.
 * False if it is gone. This waits for no lock either.
 */
bool mm_process_read_signals(struct mm_process_info *process, uint64_t *handled);

/* The longest that a walk of page tables takes, per resident GiB. */
#define MM_WALK_MS_PER_GIB 50

/* Its part of the private pages that it maps, or MM_UNKNOWN. Walks page tables: slow. */
uint64_t mm_process_read_proportional_bytes(uint64_t pid);

/* As slow. Returns 1 if it stopped before the last mapping, and -1 if the process is gone. */
int mm_process_read_mappings(uint64_t pid, struct mm_mappings *mappings);

/* Huge pages in use on the node, at most; MM_UNKNOWN if the kernel does not say. */
uint64_t mm_node_hugetlb_bytes(void);

/*
 * These three count each file of the processes once. They may block: use a subprocess.
 *
 * The first is an overestimate: only smaps, which is slow, shows which pages are resident.
 */
uint64_t mm_mapped_resident_bytes(const struct mm_process_info *processes, size_t count);

/* The size of their shared mappings that are not of a file with a name. */
uint64_t mm_mapped_unnamed_bytes(const struct mm_process_info *processes, size_t count);

/* Open files too, so call it as their owner. Returns zeros if there are too many to track. */
struct mm_held_files mm_held_files_find(const struct mm_process_info *processes, size_t count);

#endif
