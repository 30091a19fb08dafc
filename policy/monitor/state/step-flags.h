/*
 * What has been done for each running step, kept in the state so that a monitor that takes over
 * does not warn, signal or cancel a second time.
 */
#ifndef MM_MONITOR_STATE_STEP_FLAGS_H
#define MM_MONITOR_STATE_STEP_FLAGS_H

#include "monitor/state/step.h"

/* A step that finds no free entry is not remembered. Most steps never need one. */
#define MM_MAX_FLAGGED_STEPS 64

/* Start from zeros. */
struct mm_step_flags {
	struct mm_flagged_step {
		char step[MM_WORD_SIZE]; /* empty in a free entry */
		struct mm_near_limit_detector near_limit;
		bool lifted;
		bool throttled;
		bool signalled;
		bool cancelled;
		bool outgrew;
	} entries[MM_MAX_FLAGGED_STEPS];
};

/* After a warning or a kill in the step. Does nothing for NULL. */
void mm_step_flags_save(struct mm_step_flags *flags, const struct mm_step *step);

void mm_step_flags_restore(struct mm_step_flags *flags, struct mm_step *step);

/* At the step's end. */
void mm_step_flags_forget(struct mm_step_flags *flags, const struct mm_step *step);

#endif
