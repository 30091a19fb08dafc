/* Which node sweeps the store, and when. */
#ifndef MM_STORE_PRUNE_SCHEDULE_H
#define MM_STORE_PRUNE_SCHEDULE_H

#include "store/layout.h"

/* Whether it is this caller's turn to sweep. One of all the nodes gets it, and must end it. */
bool mm_prune_claim(const struct mm_store *store);
void mm_prune_release(const struct mm_store *store, uint64_t took_ms);

/* Older releases delete whatever lies at a job's path. This keeps them from sweeping for a day. */
void mm_prune_delay_old_releases(const struct mm_store *store);

#endif
