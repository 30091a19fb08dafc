/*
 * For `metrics` only: the jobs whose tokens this node gave up publishing. The list is in /run,
 * because the store's lists are the whole cluster's, and too long for every node to read.
 */
#ifndef MM_STORE_UNPUBLISHED_H
#define MM_STORE_UNPUBLISHED_H

#include "store/layout.h"

/* All are for root. These two may follow mm_store_enter. */
void mm_unpublished_add(struct mm_job_key key);
/* Remove the jobs that have been published since. */
void mm_unpublished_prune(const struct mm_store *store);

/* How many are still pending. Removes the others, unless the store does not answer in time. */
uint64_t mm_unpublished_count(const struct mm_store *store);

#endif
