/* For each new OOM kill: record it, print it, and cancel the job if it asked for that. */
#ifndef MM_MONITOR_CHECK_KILLS_H
#define MM_MONITOR_CHECK_KILLS_H

#include "monitor/state/job.h"

/* Returns whether there was a new kill. */
bool mm_check_kills(struct mm_job *job);

#endif
