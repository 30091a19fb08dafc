/*
 * Telling each OOM kill once. The kernel's log names the victim, but is rate-limited and may be
 * closed to us; the counters miss nothing, but name only a cgroup. The log goes first.
 */
#ifndef MM_MONITOR_DETECT_OOM_H
#define MM_MONITOR_DETECT_OOM_H

#include "monitor/state/job.h"

/* After the job's events were read. Says whether there was a new kill. */
bool mm_kills_notice(struct mm_job *job);

#endif
