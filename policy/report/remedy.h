/* Choosing what to change after a kill or a slowdown, and gathering that over a job. */
#ifndef MM_REPORT_REMEDY_H
#define MM_REPORT_REMEDY_H

#include "record/job.h"
#include "report/bound.h"

/* How to raise the limit to `wanted_bytes`. Its option is left for the caller to fill in. */
struct mm_remedy mm_remedy_for(const struct mm_bound *bound, uint64_t wanted_bytes);

/* What a job's findings ask for besides a new request. Either may be empty. */
struct mm_remedies {
	struct mm_phrase limits; /* ", and set task-max=150M" */
	struct mm_phrase other; /* "loosen --mem-bind or numactl --membind" */
};

/* With a `step`, those of that step alone, for a caller that advises its srun --mem itself. */
struct mm_remedies mm_remedies_of(const struct mm_job_record *job, const char *step);

#endif
