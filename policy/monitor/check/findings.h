/* Running the detectors of kills, warnings and starvation, and acting on what they find. */
#ifndef MM_MONITOR_CHECK_FINDINGS_H
#define MM_MONITOR_CHECK_FINDINGS_H

#include "monitor/detect/trend.h"
#include "monitor/state/job.h"

/* At a kill or a step's end: if the need rose steadily until then, say so. */
void mm_check_growth(struct mm_job *job, const struct mm_step_sample *step,
		     enum mm_growth_trigger occasion);

/* Record and print each new kill, and cancel the job if it asked for that. True if any was new. */
bool mm_check_kills(struct mm_job *job);

/*
 * Warn and signal for the job, and the steps that were read at or after `since_ms`. Returns the
 * need of the job at which the next warning could be due, or MM_UNLIMITED.
 */
uint64_t mm_check_warnings(struct mm_job *job, uint64_t since_ms);

/* If need has reached memory.high of the step, or of the job if NULL: lift it, and say so. */
void mm_check_high(struct mm_job *job, struct mm_step_sample *step);

/* At each tick: find out whether the job is short of page cache, and say so. */
void mm_check_cache(struct mm_job *job, uint64_t now_ms);

#endif
