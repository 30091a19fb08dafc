/* Finding out whether the job is short of page cache, and saying so. */
#ifndef MM_MONITOR_CHECK_CACHE_H
#define MM_MONITOR_CHECK_CACHE_H

#include "monitor/state/job.h"

/* At each tick. */
void mm_check_cache(struct mm_job *job, uint64_t now_ms);

#endif
