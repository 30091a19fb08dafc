/* Comparing the ranks on this node: those of one step, or of all if `step` is NULL. */
#ifndef MM_MONITOR_DETECT_RANKS_H
#define MM_MONITOR_DETECT_RANKS_H

#include "monitor/sample/sample.h"
#include "report/killed.h"
#include "report/warnings.h"

/* False if none grows steadily. */
bool mm_ranks_fastest(const struct mm_job_sample *job, const struct mm_step_sample *step,
		      enum mm_growth_trigger occasion, struct mm_grower *grower);

/* The largest, leaving out the rank that the finding is about. */
void mm_ranks_largest(const struct mm_job_sample *job, const struct mm_step_sample *step,
		      const struct mm_finding *finding,
		      struct mm_rank_size largest[MM_OTHER_RANKS]);

#endif
