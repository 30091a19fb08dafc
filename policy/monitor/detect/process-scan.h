/* The rare looks at single processes. Their cost grows with the job, so each runs in a child. */
#ifndef MM_MONITOR_DETECT_PROCESS_SCAN_H
#define MM_MONITOR_DETECT_PROCESS_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mm_job;
struct mm_step;

/* Start from zeros. */
struct mm_census_plan {
	uint64_t age_ms; /* of the job at the last one that was due by time */
	uint64_t need_bytes; /* the highest at any so far */
	unsigned rises;
	unsigned looks;
};

/* Sum the processes' sizes each time the job's age doubles, and when need settles higher. */
void mm_census_take_if_due(struct mm_job *job);

/* Add the mappings of the step's or the job's largest process to the finding in that place. */
void mm_census_look(struct mm_job *job, const struct mm_step *step, size_t place);

#endif
