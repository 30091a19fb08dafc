/* Comparing the ranks that run on this node: those of one step, or of all if `step` is NULL. */
#ifndef MM_MONITOR_DETECT_RANKS_H
#define MM_MONITOR_DETECT_RANKS_H

#include "monitor/state/job.h"
#include "report/killed.h"
#include "report/warnings.h"

/* Sample them now, whenever they were due. */
void mm_ranks_read(struct mm_job *job, const struct mm_step *step);

bool mm_ranks_fastest(const struct mm_job *job, const struct mm_step *step,
		      enum mm_occasion occasion, struct mm_grower *grower);

/* The largest but for the finding's own. */
void mm_ranks_largest(const struct mm_job *job, const struct mm_step *step,
		      const struct mm_finding *finding,
		      struct mm_rank_size largest[MM_OTHER_RANKS]);

/* Keep a `growth` finding on the grower, unless its step has one. */
void mm_ranks_note_growth(struct mm_job *job, const struct mm_grower *grower,
			  enum mm_occasion occasion);

#endif
