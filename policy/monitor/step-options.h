/* Checking a step's options, and its job's, against the node, and putting them in force. */
#ifndef MM_MONITOR_STEP_OPTIONS_H
#define MM_MONITOR_STEP_OPTIONS_H

#include "monitor/state/job.h"

/* These two fail if the user's option does not fit. */
int mm_adopt_job_options(struct mm_job *job, const struct mm_step *step,
			 const struct mm_message *start, struct mm_error *error);
int mm_adopt_step_options(struct mm_job *job, struct mm_step *step, const struct mm_message *start,
			  struct mm_error *error);

#endif
