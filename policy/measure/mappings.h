/* Parses the lines of a process's smaps and maps, and groups its mappings. */
#ifndef MM_MEASURE_MAPPINGS_H
#define MM_MEASURE_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>

enum mm_mapping_group {
	MM_MAPPED_HEAP,
	MM_MAPPED_OPEN_MPI,
	MM_MAPPED_UCX,
	MM_MAPPED_PMIX,
	MM_MAPPED_SYSV,
	MM_MAPPED_OTHER_SHARED,
	MM_MAPPED_FILES,
	MM_MAPPED_GROUPS,
};

extern const char *const mm_mapping_group_names[MM_MAPPED_GROUPS];

/* Zero-initialize. */
struct mm_mappings {
	uint64_t resident_bytes[MM_MAPPED_GROUPS];
	uint64_t locked_bytes; /* of all the groups */
	bool uses_mpi;
	/* The mapping being read. */
	enum mm_mapping_group group;
	uint64_t mapping_bytes;
};

void mm_mappings_read(struct mm_mappings *mappings, const char *line);

/* A line of /proc/PID/maps. */
struct mm_file_mapping {
	uint64_t inode;
	uint64_t offset;
	uint64_t bytes;
	bool is_code; /* a shared library's, or executable */
	bool is_unnamed_shared; /* shared memory, or a deleted file that is mapped as shared */
};

/* Returns whether it maps a file whose pages are page cache. Changes the line. */
bool mm_file_mapping_parse(char *line, struct mm_file_mapping *mapping);

#endif
