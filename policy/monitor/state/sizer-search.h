/* For check/sizers. A monitor that takes over starts anew, when it is told of the steps again. */
#ifndef MM_MONITOR_STATE_SIZER_SEARCH_H
#define MM_MONITOR_STATE_SIZER_SEARCH_H

#include "core/commands.h"

/* Start from zeros. */
struct mm_sizer_search {
	bool has_started;
	bool is_due;
	int readers_fd; /* -1 if the readers of the limits cannot be watched */
	uint64_t faulted_bytes; /* the job's, when that was last read */
	/* The latest pids that read a limit, and the latest commands. */
	struct mm_recent {
		uint64_t keys[2 * MM_MAX_COMMANDS];
		size_t added;
	} readers, commands;
};

#endif
