/* A node's turn at the store's upkeep, so that a site needs no timer. */
#ifndef MM_MONITOR_SAVE_PRUNE_H
#define MM_MONITOR_SAVE_PRUNE_H

#include "monitor/state/job.h"

/* After the job: if a sweep is due, publish a little of what others left owed, and prune. */
void mm_sweeper_take_turn(const struct mm_job *job);

#endif
