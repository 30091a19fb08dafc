/* Which node sweeps the store, and when. */
#ifndef MM_STORE_PRUNE_SCHEDULE_H
#define MM_STORE_PRUNE_SCHEDULE_H

#include "store/layout.h"

/* Whether it is this caller's turn to sweep. One of all the nodes gets it, and must end it. */
bool mm_store_begin_sweep(const struct mm_store *store);
void mm_store_end_sweep(const struct mm_store *store, uint64_t took_ms);

/* Older releases delete whatever lies at a job's path. This keeps them from sweeping for a day. */
void mm_store_put_off_older_sweeps(const struct mm_store *store);

#endif
