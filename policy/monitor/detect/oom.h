/* The finding `oom`: who was killed, at which limit, and what else used the memory. */
#ifndef MM_MONITOR_DETECT_OOM_H
#define MM_MONITOR_DETECT_OOM_H

#include "measure/attribution.h"
#include "monitor/sample/kills.h"

/* Start from zeros. */
struct mm_oom_detector {
	uint64_t kills;
	uint64_t detailed_ms; /* when a kill was last given details */
	enum mm_bound_kind detailed_limit;
	char detailed_step[MM_WORD_SIZE]; /* whose limit that was; empty for the job's */
	bool outgrew; /* at least one kill was not the node's fault */
};

struct mm_oom {
	struct mm_finding finding; /* only the first kill with each cause has a remedy */
	struct mm_bound bound;
	const struct mm_step_sample *step; /* whose limit or task's limit it was; else NULL */
	bool is_listed; /* else the finding gives only the count of all kills */
	bool outgrew; /* it was not the node's fault */
};

/* Whether the next kill will get a finding of its own. If so, read the ranks first. */
bool mm_oom_lists_next(const struct mm_oom_detector *detector);

void mm_detect_oom(struct mm_oom_detector *detector, const struct mm_job_sample *job,
		   const struct mm_attribution *attribution, const struct mm_kill *kill,
		   struct mm_oom *oom);

#endif
