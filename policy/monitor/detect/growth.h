/* The finding `growth`: need that rose steadily until a kill or until a step's end. */
#ifndef MM_MONITOR_DETECT_GROWTH_H
#define MM_MONITOR_DETECT_GROWTH_H

#include "monitor/sample/sample.h"

/* These two return false if nothing grew steadily. */
bool mm_detect_growth_at_kill(const struct mm_job_sample *job, const struct mm_step_sample *step,
			      struct mm_finding *finding);
bool mm_detect_growth_at_end(const struct mm_job_sample *job, const struct mm_step_sample *step,
			     struct mm_finding *finding);

/* Add to a warning how fast need rises, and in which rank. Read the ranks first. */
void mm_detect_add_trend(const struct mm_job_sample *job, const struct mm_step_sample *step,
			 struct mm_finding *warning);

/* The rate at which the job is growing steadily now; else MM_UNKNOWN. */
uint64_t mm_detect_growth_per_hour(const struct mm_job_sample *job);

#endif
