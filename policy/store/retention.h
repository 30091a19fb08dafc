/*
 * The size that the store may have. Nodes with `store-size` note it in the store, so that a node
 * without it does not cut the store down to the default.
 */
#ifndef MM_STORE_RETENTION_H
#define MM_STORE_RETENTION_H

#include "store/catalogue.h"

/* Note this node's setting, if it has one. */
void mm_retention_note(const struct mm_store *store);

/* The size that some node has noted, or 0. */
uint64_t mm_retention_noted_bytes(const struct mm_store *store);

/* The size to prune to. Unlimited while an older release, which notes nothing, may have set one. */
uint64_t mm_retention_bytes(const struct mm_store *store, const struct mm_catalogue *all);

#endif
