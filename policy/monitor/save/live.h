/* Keeping the job's live file up to date, for `mem-model watch` and `mem-model metrics`. */
#ifndef MM_MONITOR_SAVE_LIVE_H
#define MM_MONITOR_SAVE_LIVE_H

#include "monitor/state/job.h"

/* Start from zeros, and set the name. */
struct mm_live_writer {
	const char *name; /* that of the monitor's folder */
	int fd; /* 0 or less while there is no file */
	uint64_t next_ms;
	bool has_written_end;
};

/* At each turn of the loop. */
void mm_live_update(struct mm_live_writer *writer, const struct mm_job *job);

#endif
