/*
 * The finding `near-limit`: a warning before a kill. The job gets one, and so does each step that
 * has a limit or options of its own. It gets another only after its need has fallen.
 */
#ifndef MM_MONITOR_DETECT_NEAR_LIMIT_H
#define MM_MONITOR_DETECT_NEAR_LIMIT_H

#include "monitor/sample/sample.h"

/* One for the job, and one for each step. Start from zeros. */
struct mm_near_limit_detector {
	bool warned;
	bool task_warned;
	unsigned rearms;
};

struct mm_warning {
	struct mm_finding finding;
	struct mm_signal signal; /* to send; its name is empty for none */
};

/* The need at which the next warning is due; MM_UNLIMITED for none. */
uint64_t mm_near_limit_threshold(const struct mm_near_limit_detector *detector,
				 const struct mm_job_sample *job,
				 const struct mm_step_sample *step);

/* Allow another warning if the need has fallen well below the last. True if it did. */
bool mm_near_limit_rearm(struct mm_near_limit_detector *detector, const struct mm_job_sample *job,
			 const struct mm_step_sample *step);

/* True once, when the last sample has reached that threshold. */
bool mm_detect_near_limit(struct mm_near_limit_detector *detector, const struct mm_job_sample *job,
			  const struct mm_step_sample *step, struct mm_warning *warning);

/* The same for the largest of the step's tasks, if they have a limit. */
bool mm_detect_task_near_limit(struct mm_near_limit_detector *detector,
			       const struct mm_job_sample *job, const struct mm_step_sample *step,
			       struct mm_warning *warning);

/* The finding for a job or step whose need has just reached memory.high. */
struct mm_finding mm_near_limit_at_high(const struct mm_job_sample *job,
					const struct mm_step_sample *step);

#endif
