/* What a task does with memory, and what the kernel does about it. */
#ifndef MM_TEST_KERNEL_H
#define MM_TEST_KERNEL_H

#include "cgroups.h"

/* The task's private memory, from now on. It must fit under memory.max. */
void set_need(struct cgroup *task, uint64_t bytes);
void set_shared_memory(struct cgroup *task, uint64_t bytes);

/* These three move the clock until they are done. */
void grow(struct cgroup *task, uint64_t to_bytes, uint64_t bytes_per_second);
void read_files(struct cgroup *task, uint64_t bytes, uint64_t bytes_per_second);
/* Pages that had been evicted. The task waits for them half of the time. */
void reread_files(struct cgroup *task, uint64_t bytes, uint64_t bytes_per_second);

struct kill_options {
	const char *name; /* of the victim, as the kernel logs it; "solver" unless set */
	bool unlogged; /* the kernel's rate limit drops the report */
	bool by_node; /* the node ran out, with the task as it is */
	bool is_slow_to_free; /* its memory stays charged until the test calls set_need() */
};

/* The task rushes to the tightest limit above it and is killed. The clock does not move. */
#define oom_kill(task, ...) oom_kill_with(task, (struct kill_options){ __VA_ARGS__ })
void oom_kill_with(struct cgroup *task, struct kill_options options);

/* Add a record to the node's log. Priorities from 8 up come from user space. */
void kernel_log(size_t node, int priority, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
