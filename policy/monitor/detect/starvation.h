/* Noticing that a job is starved of page cache. */
#ifndef MM_MONITOR_DETECT_STARVATION_H
#define MM_MONITOR_DETECT_STARVATION_H

#include "monitor/state/job.h"

/* About once a second. */
void mm_cache_check(struct mm_job *job);

#endif
