/* Maintaining the store from the nodes, so that a site needs no timer. */
#ifndef MM_MONITOR_SAVE_PRUNE_H
#define MM_MONITOR_SAVE_PRUNE_H

#include "monitor/state/job.h"

/* After the job, if it is this node's turn: publish jobs that others left, and prune. Blocks. */
void mm_prune_if_due(const struct mm_job *job);

#endif
