/* Reads the name and memory of each process of a cgroup. May block: use a subprocess. */
#ifndef MM_HOST_PROCESS_USES_H
#define MM_HOST_PROCESS_USES_H

#include "core/shares.h"

struct mm_process_uses {
	struct mm_process_use *list; /* sorted by pid; the caller frees it */
	size_t count;
	size_t capacity;
	bool is_incomplete; /* one was exiting, so the cgroup has memory that none of them shows */
};

/* `batch_script` is as in struct mm_command_line. */
struct mm_process_uses mm_process_uses_read(const char *cgroup, const char *batch_script);

/* Sets the comm and the sizes of process->pid. This one waits for no lock of the process. */
bool mm_process_use_read(struct mm_process_use *process);

/* The group's private pages, each once; MM_UNKNOWN if it fails or stops. Walks page tables: slow.
 */
uint64_t mm_group_read_private_bytes(const struct mm_process_group *group,
				     const volatile bool *must_stop);

/* At most this much of the group's shared memory is not a file that has a name. */
uint64_t mm_group_read_unnamed_bytes(const struct mm_process_group *group);

#endif
