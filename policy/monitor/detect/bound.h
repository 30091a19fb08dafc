/* Which limit a finding is about. */
#ifndef MM_MONITOR_DETECT_BOUND_H
#define MM_MONITOR_DETECT_BOUND_H

#include "monitor/sample/sample.h"
#include "report/findings.h"

/* Whether the step has a fixed --mem as large as the job's, and so would not gain from more. */
bool mm_bound_is_repeated_by(const struct mm_job_sample *job, const struct mm_step_sample *step);

/* The step's own limit if that is the lower, else the job's. */
struct mm_bound mm_bound_of(const struct mm_job_sample *job, const struct mm_step_sample *step);

/* The limit of each of the step's tasks. Its request is the pool that they share. */
struct mm_bound mm_bound_of_tasks(const struct mm_job_sample *job,
				  const struct mm_step_sample *step);

#endif
