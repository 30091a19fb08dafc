/* The finding `cache-starved`: the job re-reads files that do not fit in its page cache. */
#ifndef MM_MONITOR_DETECT_STARVATION_H
#define MM_MONITOR_DETECT_STARVATION_H

#include "measure/page-cache.h"
#include "monitor/sample/sample.h"

/* Start from zeros. */
struct mm_starvation_detector {
	struct mm_starvation evidence;
	uint64_t next_scan_bytes; /* of refaults, at the next scan of the job's open files */
};

bool mm_starvation_is_due(const struct mm_starvation_detector *detector, uint64_t now_ms);

/* Update the evidence. Returns true if a scan of the job's open files is needed to decide. */
bool mm_detect_starvation(struct mm_starvation_detector *detector, const struct mm_job_sample *job,
			  bool may_scan);

/* For a job whose verdict is MM_STARVED. */
struct mm_finding mm_starvation_finding(const struct mm_starvation_detector *detector,
					const struct mm_job_sample *job);

#endif
