/* What follows a job: learning from it, publishing its token and pruning the store. */
#ifndef MM_MONITOR_AFTER_AFTER_H
#define MM_MONITOR_AFTER_AFTER_H

#include "monitor/state/job.h"
#include "publish/token.h"

/*
 * After a job of sbatch or srun: adding it to its user's history, and sizing its array from that.
 */

/* Waits, so call it in a subprocess that has entered the store. */
void mm_learn(const struct mm_job *job);

/* After the job: publishing through slurmdbd what slurmctld was not given. */

/* This blocks, so call it in a subprocess. `published` may be empty. */
void mm_publish_late(const struct mm_job *job, struct mm_token published, bool field_is_taken);

/* Maintaining the store from the nodes, so that a site needs no timer. */

/* After the job, if it is this node's turn: publish jobs that others left, and prune. Blocks. */
void mm_prune_if_due(const struct mm_job *job);

#endif
