/* Noticing that a job is starved of page cache. */
#ifndef MM_MONITOR_CACHE_H
#define MM_MONITOR_CACHE_H

#include "monitor/job.h"

/* About once a second. */
void mm_cache_check(struct mm_job *job);

#endif
