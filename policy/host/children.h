/* The kernel's I/O and RSS totals for the caller's exited children. */
#ifndef MM_HOST_CHILDREN_H
#define MM_HOST_CHILDREN_H

#include "measure/page-cache.h"

/* The I/O includes the caller's own. What the kernel does not count is 0. */
struct mm_process_totals mm_children_totals(void);

#endif
