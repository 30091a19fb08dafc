/*
 * When to save the record of a job that no step is waiting on, and its live file. Saves become
 * rarer as the job ages.
 */
#ifndef MM_MONITOR_SAVE_SCHEDULE_H
#define MM_MONITOR_SAVE_SCHEDULE_H

#include "monitor/state/job.h"

/* A job shorter than this is saved only at its end. */
#define MM_FIRST_SAVE_MS 1000

/* Start from zeros. */
struct mm_save_schedule {
	uint64_t began_ms; /* the last save */
	uint64_t saved_peak_bytes;
	uint64_t saved_need_bytes;
	uint64_t interval_ms;
	uint64_t moved_ms; /* since then the need has differed from the saved one; or 0 */
	uint64_t level_bytes; /* the need has stayed near this level since level_ms */
	uint64_t level_ms;
	uint64_t paid_until_ms; /* saves for a moved need have used the budget up to then */
	bool saved_session; /* the stored record says that an ssh session runs */
	bool last_failed;
	bool retried_at_end;
};

/* If this is true, the caller must start a save. */
bool mm_save_is_due(struct mm_save_schedule *schedule, const struct mm_job *job, uint64_t now_ms);

/* The job has started: the first interval runs from now, unless one runs already. */
void mm_save_schedule_start(struct mm_save_schedule *schedule, uint64_t now_ms);

/* Start from zeros, and set the name. */
struct mm_live_writer {
	const char *name; /* that of the monitor's folder */
	int fd; /* 0 or less while there is no file */
	uint64_t next_ms;
	bool has_written_end;
};

/* At each turn of the loop: keep the live file up to date, for `watch` and `metrics`. */
void mm_save_live(struct mm_live_writer *writer, const struct mm_job *job);

#endif
