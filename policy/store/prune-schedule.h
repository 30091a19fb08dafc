/* Which node prunes the store, and when. */
#ifndef MM_STORE_PRUNE_SCHEDULE_H
#define MM_STORE_PRUNE_SCHEDULE_H

#include "store/layout.h"

/* True if pruning is due and this node won the claim. It must then call mm_prune_release. */
bool mm_prune_claim(const struct mm_store *store);
void mm_prune_release(const struct mm_store *store, uint64_t took_ms);

#endif
