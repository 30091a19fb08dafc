/* The file pages that several processes have mapped, each counted once. For errands only. */
#ifndef MM_HOST_MAPPED_FILES_H
#define MM_HOST_MAPPED_FILES_H

#include <stddef.h>
#include <stdint.h>

#define MM_MAX_MAPPERS 32

/* Start from zeros. */
struct mm_mappers {
	uint64_t largest_bytes;
	uint64_t summed_bytes; /* of those that map much */
	size_t count; /* of those */
	struct mm_mapper {
		uint64_t pid;
		uint64_t resident_bytes;
	} first[MM_MAX_MAPPERS];
};

/* With the process's RssFile. */
void mm_mappers_add(struct mm_mappers *mappers, uint64_t pid, uint64_t resident_bytes);

/* Errs high: only smaps, which is slow, says which pages of a file each process has. */
uint64_t mm_mappers_distinct_bytes(const struct mm_mappers *mappers);

#endif
