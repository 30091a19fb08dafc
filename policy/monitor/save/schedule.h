/* Deciding when to go to the store. One errand at a time. */
#ifndef MM_MONITOR_SAVE_SCHEDULE_H
#define MM_MONITOR_SAVE_SCHEDULE_H

#include "monitor/save/job-query.h"

/* Start from zeros. */
struct mm_clerk {
	struct mm_inquiry inquiry;
	struct mm_subprocess filing;
	uint64_t filing_began_ms;
	uint64_t filed_peak_bytes;
	uint64_t pause_ms; /* between saves; it grows */
	bool writes_job_output; /* the filing under way does */
	bool owes_retry;
	bool retried;
};

/* Collect finished errands, answer steps that wait, and start what is due. */
void mm_clerk_work(struct mm_clerk *clerk, struct mm_job *job);

bool mm_clerk_is_busy(const struct mm_clerk *clerk);

#endif
