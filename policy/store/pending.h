/*
 * Pending jobs: those still running, or not yet published to Slurm's accounting. Each has a
 * symlink, STORE/.owed/JOB.UID.CLUSTER.
 */
#ifndef MM_STORE_PENDING_H
#define MM_STORE_PENDING_H

#include "store/layout.h"

int mm_pending_add(const struct mm_store *store, struct mm_job_key key, struct mm_error *error);
void mm_pending_remove(const struct mm_store *store, struct mm_job_key key);

/* Also true on an error. */
bool mm_is_pending(const struct mm_store *store, struct mm_job_key key);

/* The owner of the pending folder, and so of our files on this file system. */
uid_t mm_pending_owner(const struct mm_store *store);

/* Goes on while `visit` returns true. */
int mm_each_pending(const struct mm_store *store, bool (*visit)(struct mm_job_key key, void *data),
		    void *data, struct mm_error *error);

/* Record that the job was published while some node's record was missing. */
void mm_pending_mark_partial(const struct mm_store *store, struct mm_job_key key);
/* Make such a job pending again, because a late node has saved its record. */
void mm_pending_add_if_partial(const struct mm_store *store, struct mm_job_key key);

#endif
