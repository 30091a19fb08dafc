/* The finding `growth`: need that rose steadily until a kill or until a step's end. */
#ifndef MM_MONITOR_DETECT_GROWTH_H
#define MM_MONITOR_DETECT_GROWTH_H

#include "monitor/detect/trend.h"
#include "monitor/sample/sample.h"

/* False if nothing grew steadily, it only filled a buffer, or the record has enough of these. */
bool mm_detect_growth(const struct mm_job_sample *job, const struct mm_step_sample *step,
		      const struct mm_node_record *record, enum mm_growth_trigger occasion,
		      struct mm_finding *finding);

/* Add the rate to a warning, and the time left. With `in_text`, its text gets that time too. */
void mm_growth_add_time_left(const struct mm_growth *growth, bool in_text,
			     struct mm_finding *finding);

/* The same if the need is rising steadily, and say in which rank. Read the ranks first. */
void mm_growth_add_trend(const struct mm_job_sample *job, const struct mm_step_sample *step,
			 bool in_text, struct mm_finding *warning);

/* The rate at which the job is growing steadily now; else MM_UNKNOWN. */
uint64_t mm_detect_growth_per_hour(const struct mm_job_sample *job);

#endif
