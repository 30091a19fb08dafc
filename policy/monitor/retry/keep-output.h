/* Saving an attempt's output as FILE.attempt-N, before Slurm truncates it for the next. */
#ifndef MM_MONITOR_RETRY_KEEP_OUTPUT_H
#define MM_MONITOR_RETRY_KEEP_OUTPUT_H

#include "monitor/state/state.h"

enum mm_keeping {
	MM_KEEP_BEGIN,
	MM_KEEP_FINISH, /* add what has been written since */
	MM_KEEP_UNDO, /* there is no retry after all */
};

/* As the job's owner, in a subprocess that this waits for. */
int mm_keep_output(const struct mm_state *state, uint64_t attempt, enum mm_keeping what,
		   struct mm_error *error);

#endif
