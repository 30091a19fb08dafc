/* Changing the memory of pending jobs as their owner, and undoing a change that went wrong. */
#ifndef MM_MONITOR_RETRY_RESIZE_H
#define MM_MONITOR_RETRY_RESIZE_H

#include "monitor/retry/calls.h"

#define MM_NEVER_STARTS "the job could never have started with it"

struct mm_change {
	const char *target; /* as for mm_call_update */
	const struct mm_description *before; /* the job, or one of the members */
	struct mm_retry_state retry_state; /* which they have already */
};

/* Give them the retry state's size, and read it back. Fails if that had to be undone. */
int mm_change_apply(const struct mm_job *job, const struct mm_change *change);

/*
 * Put back the CPUs and the size, but no less than the typed request, and give the reason in the
 * retry state. `now` is the job as it is.
 */
void mm_change_undo(const struct mm_job *job, const struct mm_change *change,
		    const struct mm_description *now, const char *reason);

#endif
