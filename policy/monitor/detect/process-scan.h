/* When to scan the job's processes in /proc. The cost grows with the job, so scans are rare. */
#ifndef MM_MONITOR_DETECT_PROCESS_SCAN_H
#define MM_MONITOR_DETECT_PROCESS_SCAN_H

#include "monitor/sample/sample.h"

/* Start from zeros. */
struct mm_scan_schedule {
	uint64_t age_ms; /* of the job, at the last scan that was due by time */
	uint64_t need_bytes; /* the highest at any scan so far */
	unsigned rises; /* scans that were due because need rose */
};

/*
 * True each time the job's age doubles, and when its need levels off a quarter higher.
 * `limits_virtual_size`: Slurm's VSizeFactor applies.
 */
bool mm_process_scan_is_due(struct mm_scan_schedule *schedule, const struct mm_job_sample *job,
			    bool limits_virtual_size);

#endif
