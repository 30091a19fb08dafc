/* The lead node's two questions to Slurm: which job this is, and whether Slurm has ended it. */
#ifndef MM_MONITOR_SAVE_JOB_QUERY_H
#define MM_MONITOR_SAVE_JOB_QUERY_H

#include "monitor/state/job.h"
#include "slurm/query.h"

/* Start from zeros. */
struct mm_job_query {
	struct mm_query query;
	bool is_about_ending; /* which of the two is under way */
};

/* Collect an answer, and ask what is due. `waiting` is the step that waits to save, or NULL. */
void mm_job_query_work(struct mm_job_query *job_query, struct mm_job *job,
		       const struct mm_step *waiting);

#endif
