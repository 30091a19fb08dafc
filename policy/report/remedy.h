/*
 * What to change after a kill or a slowdown. A finding keeps it as one line of its details, so that
 * the summary can give it, from whichever node prints that.
 */
#ifndef MM_REPORT_REMEDY_H
#define MM_REPORT_REMEDY_H

#include "record/job.h"
#include "report/bound.h"

/* Adds "try --mem=4G", and how to raise the limit to `wanted_bytes` if --mem would not. */
void mm_remedy_add(const struct mm_bound *bound, uint64_t wanted_bytes,
		   const struct mm_job_advice *advice, struct mm_finding *finding);

/* Adds "more --mem will not help", and what would. */
void mm_remedy_add_other(const char *action, struct mm_finding *finding);

/* Whether this line of a finding's details is its remedy. */
bool mm_is_remedy(const char *line);

/* What a job's findings ask for besides a new request. Either may be empty. */
struct mm_remedies {
	struct mm_phrase limits; /* ", and set task-max=150M" */
	struct mm_phrase other; /* "loosen --mem-bind or numactl --membind" */
};

/* With a `step`, those of that step alone, for a caller that advises its srun --mem itself. */
struct mm_remedies mm_remedies_of(const struct mm_job_record *job, const char *step);

#define MM_MEM_WILL_NOT_HELP "more --mem will not help: "

#endif
