/* Finds the jobs that `mem-model watch` shows, and asks Slurm about them. */
#ifndef MM_CLI_WATCHED_JOBS_H
#define MM_CLI_WATCHED_JOBS_H

#include "cli/selection.h"

/* Zero-initialize, and set the selection. */
struct mm_watched_jobs {
	const struct mm_selection *selection;
	struct mm_watched_job {
		char cluster[MM_NAME_SIZE];
		uint64_t uid;
		uint64_t job_id;
		bool is_named; /* by an id of its own, so it is shown even if it has ended */
		bool was_running;
		bool stays_shown; /* it ended badly while it was watched */
		bool is_over; /* it is not read again */
		unsigned failed_reads; /* in a row */
		/* Of a record with no end: */
		uint64_t missing_saved_time; /* once Slurm's queue lacked the job */
		uint64_t lost_saved_time; /* once it is sure that no end will come */
		struct mm_attempts attempts;
	} * list; /* in order of id */
	size_t count;
	uint64_t next_search_ms;
	uint64_t next_check_ms; /* for jobs that Slurm no longer runs */
	size_t staying_count;
	bool has_lost_job; /* one that was named */
	struct mm_error error; /* the latest failure to read the store, if any */
};

/* Read them anew. The store is searched for further jobs only now and then. */
void mm_watched_jobs_refresh(struct mm_watched_jobs *jobs);

/* The latest attempt; NULL if the job is not to be shown. */
struct mm_job_record *mm_watched_attempt(const struct mm_watched_job *job);

enum mm_id_status { MM_ID_UNKNOWN, MM_ID_SHOWN, MM_ID_IDLE_ARRAY /* none of its members runs */ };

/* After the first refresh, which reads the ended jobs too. */
enum mm_id_status mm_watched_status_of(const struct mm_watched_jobs *jobs, const char *id);

/* Whether it was running, and its record could not be read this time; a file server may recover. */
bool mm_watched_read_has_failed(const struct mm_watched_job *job);

void mm_watched_jobs_release(struct mm_watched_jobs *jobs);

/* Whether Slurm has one of the named jobs in one of the states, which are as for squeue. */
bool mm_watched_job_is_queued(const struct mm_selection *selection, const char *states);

/*
 * A node that crashed leaves a record with no end. Mark and report such jobs, if Slurm no longer
 * has them. Asks Slurm at most once a minute, and only about jobs that have not saved for as long.
 */
void mm_watched_jobs_mark_lost(struct mm_watched_jobs *jobs);

#endif
