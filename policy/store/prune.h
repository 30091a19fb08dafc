/* Keeping the store within the site's size and age. One node prunes at a time, when that is due. */
#ifndef MM_STORE_PRUNE_H
#define MM_STORE_PRUNE_H

#include "store/layout.h"

/* Save this node's store-size, if it has one, so that others do not prune down to the default. */
void mm_retention_save_size(const struct mm_store *store);

/* The size that some node has saved, or 0. */
uint64_t mm_retention_saved_bytes(const struct mm_store *store);

/* When the newest job that pruning has deleted was last saved, or 0. Every later job is there. */
uint64_t mm_retention_pruned_time(const struct mm_store *store);

/* True if pruning is due and this node won the claim. It must then call mm_prune_release. */
bool mm_prune_claim(const struct mm_store *store);
void mm_prune_release(const struct mm_store *store, uint64_t took_ms);

struct mm_pruning {
	uint64_t kept_jobs;
	uint64_t kept_bytes;
	uint64_t deleted_jobs;
	uint64_t max_size_bytes; /* the size that it was pruned to */
};

/* Delete jobs, oldest first, but never a pending one. Counts and deletes only our own files. */
int mm_store_prune(const struct mm_store *store, struct mm_pruning *pruning,
		   struct mm_error *error);

#endif
