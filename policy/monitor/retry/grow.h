/* The second half of a retry: once the attempt is over, give the pending job its new size. */
#ifndef MM_MONITOR_RETRY_GROW_H
#define MM_MONITOR_RETRY_GROW_H

#include "monitor/retry/calls.h"

/* For a subprocess. Takes the struct mm_job. The retry states say what to do. */
int mm_grow_run(const void *argument);

#endif
