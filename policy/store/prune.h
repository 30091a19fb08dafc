/* Keeping the store within the site's size and age. */
#ifndef MM_STORE_PRUNE_H
#define MM_STORE_PRUNE_H

#include "store/layout.h"

struct mm_pruning {
	uint64_t kept_jobs;
	uint64_t kept_bytes;
	uint64_t deleted_jobs;
};

/* Delete whole jobs, oldest first, and never one that is owed. */
int mm_store_prune(const struct mm_store *store, struct mm_pruning *pruning,
		   struct mm_error *error);

/* Whether it is this caller's turn to sweep. One of all the nodes gets it, and must end it. */
bool mm_store_begin_sweep(const struct mm_store *store);
void mm_store_end_sweep(const struct mm_store *store, uint64_t took_ms);

#endif
