/* One step of a job, over all its nodes. */
#ifndef MM_RECORD_STEP_H
#define MM_RECORD_STEP_H

#include "record/job.h"

struct mm_step_total {
	struct mm_step_record highest;
	const struct mm_node_record *highest_node; /* NULL if no node has the step */
	uint64_t node_count;
	uint64_t oom_kills;
};

struct mm_step_total mm_step_total_of(const struct mm_job_record *job, const char *step);

/* Drop all other steps and their tasks from the nodes' lists. The job's own figures stay. */
void mm_job_narrow_to(struct mm_job_record *job, const char *step);

#endif
