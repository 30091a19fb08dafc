/* What `mem-model watch` asks Slurm about its jobs. */
#ifndef MM_CLI_WATCHED_QUEUE_H
#define MM_CLI_WATCHED_QUEUE_H

#include "cli/watched-jobs.h"

/* Whether Slurm has one of the named jobs in one of the states, which are as for squeue. */
bool mm_queue_has_named_job(const struct mm_selection *selection, const char *states);

/*
 * A node that crashed leaves a record with no end. Mark and report such jobs, if Slurm no longer
 * has them. Asks Slurm at most once a minute, and only about jobs that have not saved for as long.
 */
void mm_queue_mark_lost_jobs(struct mm_watched_jobs *jobs);

#endif
