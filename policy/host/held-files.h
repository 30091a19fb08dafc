/* Finds the files that a cgroup's processes have open or mapped. May block: use a subprocess. */
#ifndef MM_HOST_HELD_FILES_H
#define MM_HOST_HELD_FILES_H

#include "core/starvation.h"

/* Returns zeros if there are too many files to track. */
struct mm_held_files mm_held_files_find(const char *cgroup);

#endif
