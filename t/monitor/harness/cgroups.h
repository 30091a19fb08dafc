/* Cgroups as folders of plain files, and the counters that those files show. */
#ifndef MM_TEST_CGROUPS_H
#define MM_TEST_CGROUPS_H

#include "folder.h"

#include "limits/limits.h"

enum counter {
	/* memory.stat */
	ANON,
	FILE_PAGES,
	KERNEL,
	SOCK,
	SHMEM,
	FILE_MAPPED,
	INACTIVE_ANON,
	ACTIVE_ANON,
	INACTIVE_FILE,
	ACTIVE_FILE,
	UNEVICTABLE,
	SLAB_RECLAIMABLE,
	REFAULTS,
	STEALS,
	FAULTS,
	HUGE_FAULTS,
	/* memory.events */
	HIGH_EVENTS,
	MAX_EVENTS,
	OOM_EVENTS,
	KILLS,
	GROUP_KILLS,
	/* A file each. */
	USAGE,
	SWAP,
	MEMORY_STALL_US,
	IO_STALL_US,
	COUNTERS,
};

/* The kernel's names, where it has them. */
extern const char *const counter_names[COUNTERS];

struct cgroup {
	char path[128];
	size_t node;
	struct cgroup *parent; /* NULL for the job's */
	uint64_t pid; /* of its one process, if it is a task's */
	const char *program; /* that process's name */
	uint64_t allocated_bytes; /* by that process, if that is more than it has touched */
	bool traps_sigterm; /* from its next run_program() */
	uint64_t total[COUNTERS]; /* with its descendants' */
	uint64_t own[COUNTERS];
	uint64_t peak_bytes;
	bool is_removed;
	/* What its files say now. */
	bool has_files;
	uint64_t written[COUNTERS];
	uint64_t written_peak_bytes;
};

/* The name is a path below the parent's, or below the mount if there is no parent. */
struct cgroup *create_cgroup(size_t node, struct cgroup *parent, const char *name);

/* A task's, with one process in it, which /proc shows too. */
struct cgroup *create_task(struct cgroup *step, size_t number);

/* The task's process calls exec. Until then, it is "solver". */
void run_program(struct cgroup *task, const char *program);

/* With its descendants. Its ancestors keep its counts, as in the kernel. */
void remove_cgroup(struct cgroup *cgroup);

struct path cgroup_file(const struct cgroup *cgroup, const char *name);

/* In its ancestors too. A change to memory.events wakes the monitor at the next settle(). */
void add_to_counter(struct cgroup *cgroup, enum counter counter, int64_t change);

/* Raise memory.peak to the usage, in its ancestors too. */
void note_peak(struct cgroup *cgroup);

/* memory.high and memory.max, as the files have them now. */
struct mm_limits limits_of(const struct cgroup *cgroup);
void write_limits(const struct cgroup *cgroup, struct mm_limits limits);

/* The number in a file such as memory.oom.group. */
uint64_t setting_of(const struct cgroup *cgroup, const char *name);

/* Bring the files up to date. */
void cgroups_write(void);
void cgroups_forget(void);

#endif
