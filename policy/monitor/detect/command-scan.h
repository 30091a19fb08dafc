/* When to scan the job's commands: only if its memory has changed since the last scan. */
#ifndef MM_MONITOR_DETECT_COMMAND_SCAN_H
#define MM_MONITOR_DETECT_COMMAND_SCAN_H

#include "core/attribution.h"

/* Start from zeros. Times are since the job began. */
struct mm_command_schedule {
	uint64_t began_ms; /* the last scan; 0 before the first */
	struct mm_need_sample began; /* the job at the start of the last scan */
	uint64_t top_bytes; /* the highest need at the start of any */
	uint64_t full_scan_ms; /* the last that read every process */
	uint64_t next_walk_ms; /* page tables may be read from then on */
	unsigned needless_scans; /* in a row, after page faults that changed nothing */
	bool is_near_max; /* the caller sets this in each tick */
};

/* If this is true, the caller must start a scan. */
bool mm_command_scan_is_due(struct mm_command_schedule *schedule,
			    const struct mm_attribution *attribution, struct mm_need_sample now);

/* For a scan that is due: whether it may be enough to read the one process of the last scan. */
bool mm_command_scan_may_follow(const struct mm_command_schedule *schedule,
				const struct mm_attribution *attribution);

/* After a full scan. Call before the attribution gets the scan. */
void mm_command_scan_has_ended(struct mm_command_schedule *schedule,
			       const struct mm_attribution *attribution,
			       const struct mm_shares *scan, uint64_t walked_bytes);

/* It may have run out of time, so the next one waits. */
void mm_command_scan_has_failed(struct mm_command_schedule *schedule, uint64_t now_ms);

#endif
