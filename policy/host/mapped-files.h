/* Estimates mapped file pages, counting shared pages once. May block: use a subprocess. */
#ifndef MM_HOST_MAPPED_FILES_H
#define MM_HOST_MAPPED_FILES_H

#include <stddef.h>
#include <stdint.h>

#define MM_MAX_MAPPERS 32

/* Zero-initialize. */
struct mm_mappers {
	uint64_t largest_bytes;
	uint64_t summed_bytes; /* over processes with a large RssFile */
	size_t count; /* of those processes */
	struct mm_mapper {
		uint64_t pid;
		uint64_t resident_bytes;
	} first[MM_MAX_MAPPERS];
};

/* `resident_bytes` is the process's RssFile. */
void mm_mappers_add(struct mm_mappers *mappers, uint64_t pid, uint64_t resident_bytes);

/* An overestimate: only smaps, which is slow, shows which pages each process has resident. */
uint64_t mm_mappers_distinct_bytes(const struct mm_mappers *mappers);

/* The size of their shared mappings that are not of a file with a name, each counted once. */
uint64_t mm_mappers_unnamed_bytes(const struct mm_mappers *mappers);

#endif
