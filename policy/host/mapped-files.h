/* The files that processes have mapped or open, each counted once. May block: use a subprocess. */
#ifndef MM_HOST_MAPPED_FILES_H
#define MM_HOST_MAPPED_FILES_H

#include "core/process-info.h"
#include "core/starvation.h"

/* An overestimate: only smaps, which is slow, shows which pages each process has resident. */
uint64_t mm_mapped_resident_bytes(const struct mm_process_info *processes, size_t count);

/* The size of their shared mappings that are not of a file with a name. */
uint64_t mm_mapped_unnamed_bytes(const struct mm_process_info *processes, size_t count);

/* Open files too, so call it as their owner. Returns zeros if there are too many to track. */
struct mm_held_files mm_held_files_find(const struct mm_process_info *processes, size_t count);

#endif
