/* How much a cgroup can still allocate. For a process inside it: a reading allocates nothing. */
#ifndef MM_CGROUP_FREE_MEMORY_H
#define MM_CGROUP_FREE_MEMORY_H

#include <stdint.h>

struct mm_free_memory;

/* NULL if the cgroup has no memory controller. */
struct mm_free_memory *mm_free_memory_create(const char *mount, const char *path);
void mm_free_memory_destroy(struct mm_free_memory *memory);

/* What is left under memory.max, plus the caches. MM_UNLIMITED if it cannot be read. */
uint64_t mm_free_memory_bytes(struct mm_free_memory *memory);

#endif
