/*
 * A job's processes, and how its need at one moment is divided among their commands.
 * docs/internals.md has the reasoning.
 */
#ifndef MM_MEASURE_PER_COMMAND_H
#define MM_MEASURE_PER_COMMAND_H

#include "measure/command-name.h"
#include "measure/commands.h"
#include "measure/kmsg.h"
#include "measure/peak.h"

#define MM_MAX_PER_COMMAND 24

/* One process of a job, as host/processes.h reads it. What was not read is zero. */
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
	uint64_t untouched_bytes; /* private memory that it has allocated, but not used yet */
	uint64_t shared_bytes; /* the shared memory that it has touched */
	uint64_t file_bytes; /* resident pages of mapped files */
	uint64_t huge_bytes;
	uint64_t pinned_bytes;
	uint64_t table_bytes; /* page tables */

	/* MM_READ_COMMANDS */
	uint64_t parent_pid;
	uint64_t age_ms;
	uint64_t image; /* addresses that fork keeps and exec changes */
	struct mm_command_name name;
	bool is_forked; /* and has not called exec, so it may share private pages */

	/* mm_processes_group() */
	bool is_worker;
	bool is_bare_fork; /* just made, with nothing of its own: it may be about to call exec */
};

struct mm_processes {
	struct mm_process_info *list; /* sorted by pid */
	size_t count;
	bool is_incomplete; /* one was exiting, so the cgroup has memory that none of them shows */
};

/* The processes of one command. */
struct mm_process_group {
	const struct mm_process_info *processes;
	size_t count;
	/* Each page counts once. An exact figure may replace the range. */
	uint64_t private_range_bytes[2];
	uint64_t shared_bytes; /* at most; lower it to what is not a file in a tmpfs */
};

/* The processes must be sorted by pid. NULL if the parent is not among them. */
const struct mm_process_info *mm_process_parent(const struct mm_process_info *processes,
						size_t count, const struct mm_process_info *child);

/* Whether the child is a fork of the program that its parent still runs. */
bool mm_process_is_fork_of(const struct mm_process_info *child,
			   const struct mm_process_info *parent);

/*
 * Name workers after their parents, and sort the processes, which were in order of pid, by name.
 * `groups` needs room for as many. Returns the number of groups.
 */
size_t mm_processes_group(struct mm_process_info *processes, size_t count,
			  struct mm_process_group *groups);

/* How much of the job's private memory could belong to more than one group. */
uint64_t mm_groups_doubt_bytes(const struct mm_process_group *groups, size_t count,
			       uint64_t private_bytes);

struct mm_command_memory {
	char name[MM_COMMAND_NAME_SIZE];
	uint64_t bytes;
	uint64_t process_count;
	uint64_t age_ms; /* of its oldest process */
	uint64_t pids[2]; /* the lowest and the highest */
	char comm[MM_PROCESS_NAME_SIZE]; /* these three are of its largest process */
	uint64_t largest_pid;
	uint64_t largest_bytes;
	uint64_t mark_bytes; /* the highest of any one process */
	uint64_t untouched_bytes; /* the sum over its processes */
	uint64_t worker_count;
	uint64_t workers_bytes; /* the part of `bytes` that they add, together */
};

/* `top_bytes` is the highest need since the previous sample. Times are since the job began. */
struct mm_need_sample {
	uint64_t time_ms;
	uint64_t need_bytes;
	uint64_t top_bytes;
	uint64_t faulted_bytes;
};

/* The result of one scan. The commands never add up to more than the need. */
struct mm_per_command {
	struct mm_need_sample began; /* the processes were read between this and the next three */
	uint64_t time_ms; /* since the job began on this node */
	uint64_t need_bytes;
	uint64_t faulted_bytes; /* the job's running total */
	uint64_t process_count;
	bool is_rough; /* a later scan may do better, even if nothing changes */
	size_t count;
	/* Sorted by the higher of bytes and mark_bytes. */
	struct mm_command_memory list[MM_MAX_PER_COMMAND];
};

/*
 * `job` has the job's totals by kind, and `private_bytes` those of its private and swapped pages
 * that the processes are known to hold. Sets `count` and `list`, within per_command->need_bytes.
 */
void mm_per_command_divide(const struct mm_process_group *groups, size_t count, struct mm_parts job,
			   uint64_t private_bytes, struct mm_per_command *per_command);

/*
 * Bring the result of a scan that found one process up to date from that process alone. False if
 * it has become another program, or no longer accounts for the job's need.
 */
bool mm_per_command_follow(struct mm_per_command *per_command,
			   const struct mm_process_info *process, struct mm_need_sample now);

/* NULL if there is none. */
const struct mm_command_memory *mm_per_command_find(const struct mm_per_command *per_command,
						    const char *name);

/* Scale the commands' memory down, if it adds up to more than the need. */
void mm_per_command_fit(struct mm_per_command *per_command);

uint64_t mm_per_command_total_bytes(const struct mm_per_command *per_command);
uint64_t mm_per_command_untouched_bytes(const struct mm_per_command *per_command);

#endif
