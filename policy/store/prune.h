/* Keeping the store within the site's size and age. */
#ifndef MM_STORE_PRUNE_H
#define MM_STORE_PRUNE_H

#include "store/layout.h"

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
