/* What the kernel has added up of the caller's children that have ended. */
#ifndef MM_HOST_CHILDREN_H
#define MM_HOST_CHILDREN_H

#include "core/file-use.h"

/* The I/O includes the caller's own. What the kernel does not count is 0. */
struct mm_process_totals mm_children_totals(void);

#endif
