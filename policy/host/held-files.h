/* The files that a cgroup's processes have open or mapped. Opens none. For errands only. */
#ifndef MM_HOST_HELD_FILES_H
#define MM_HOST_HELD_FILES_H

#include "core/starvation.h"

/* Zeros if there are too many to tell apart. */
struct mm_held_files mm_held_files_find(const char *cgroup);

#endif
