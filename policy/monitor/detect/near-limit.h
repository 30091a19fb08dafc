/* Warning before a kill: of the job, and of each step that has a limit or wishes of its own. */
#ifndef MM_MONITOR_DETECT_NEAR_LIMIT_H
#define MM_MONITOR_DETECT_NEAR_LIMIT_H

#include "core/growth.h"
#include "monitor/sample/meter.h"

struct mm_job;
struct mm_step;

/* Start from zeros. */
struct mm_watch {
	struct mm_climb climb;
	bool warned;
	bool signalled;
};

/* Steady growth over the meter's whole life or, failing that, in its latest climb. */
bool mm_watch_growth(const struct mm_watch *watch, const struct mm_meter *meter,
		     struct mm_growth *growth);

/* The need at which to warn of the step, or of the job if NULL; MM_UNLIMITED for none. */
uint64_t mm_watch_mark(const struct mm_job *job, const struct mm_step *step);

/* Warn if the last sample has passed that mark. */
void mm_watch_check(struct mm_job *job, struct mm_step *step);

/* The same, once for a step, for the largest of its tasks if they have a limit. */
void mm_watch_check_tasks(struct mm_job *job, struct mm_step *step);

/* Need has reached memory.high. */
void mm_watch_note_high(struct mm_job *job, const struct mm_step *step);

#endif
