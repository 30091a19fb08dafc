/* When to scan the job's processes, and for what. The cost grows with the job. */
#ifndef MM_MONITOR_DETECT_PROCESS_SCAN_H
#define MM_MONITOR_DETECT_PROCESS_SCAN_H

#include "measure/attribution.h"

/* Bits of a set. Each topic has its own pace, since each changes at other times. */
enum mm_scan_topic {
	MM_SCAN_COMMANDS = 1, /* when the job's memory has changed */
	MM_SCAN_SUMS = 2, /* as the job ages, since mapped files and reservations are no need */
	MM_SCAN_SIZERS = 4, /* as soon as it is allowed, then after a pause */
};

/* Start from zeros. Times are since the job began. */
struct mm_scan_schedule {
	struct mm_command_schedule {
		uint64_t began_ms; /* the last scan; 0 before the first */
		struct mm_need_sample began; /* the job at the start of the last scan */
		uint64_t top_bytes; /* the highest need at the start of any */
		uint64_t full_scan_ms; /* the last that read every process */
		uint64_t next_walk_ms; /* page tables may be read from then on */
		unsigned needless_scans; /* in a row, after page faults that changed nothing */
		bool is_near_max; /* the caller sets this in each tick */
	} commands;
	struct mm_sums_schedule {
		uint64_t age_ms; /* of the job, at the last scan that was due by time */
		uint64_t need_bytes; /* the highest at any scan so far */
		unsigned rises; /* scans that were due because the need rose */
	} sums;
	uint64_t next_sizers_ms;
};

struct mm_scan_facts {
	unsigned allowed; /* the topics that may be scanned now */
	struct mm_need_sample now;
	const struct mm_estimator *estimator;
	const struct mm_attribution *attribution;
	bool limits_virtual_size; /* Slurm's VSizeFactor applies */
};

/* The topics that the caller must now scan. */
unsigned mm_scans_due(struct mm_scan_schedule *schedule, const struct mm_scan_facts *facts);

/* For a scan that is due: whether it may be enough to read the one process of the last scan. */
bool mm_command_scan_may_follow(const struct mm_command_schedule *schedule,
				const struct mm_attribution *attribution);

/* After a full scan. Call before the attribution gets the scan. */
void mm_command_scan_has_ended(struct mm_command_schedule *schedule,
			       const struct mm_attribution *attribution,
			       const struct mm_per_command *scan, uint64_t walked_bytes);

/* It may have run out of time, so the next one waits. */
void mm_command_scan_has_failed(struct mm_command_schedule *schedule, uint64_t now_ms);

#endif
