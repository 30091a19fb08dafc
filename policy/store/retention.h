/*
 * The store's size limit. Nodes that set `store-size` save it in the store, so that a node without
 * the setting does not prune down to the default.
 */
#ifndef MM_STORE_RETENTION_H
#define MM_STORE_RETENTION_H

#include "store/layout.h"

/* Save this node's store-size in the store, if it has one. */
void mm_retention_save_size(const struct mm_store *store);

/* The size that some node has saved, or 0. */
uint64_t mm_retention_saved_bytes(const struct mm_store *store);

/* When the newest job that pruning has deleted was last saved, or 0. Every later job is there. */
uint64_t mm_retention_pruned_time(const struct mm_store *store);
void mm_retention_note_pruned(const struct mm_store *store, uint64_t time);

/* The size to prune to. */
uint64_t mm_retention_bytes(const struct mm_store *store);

#endif
