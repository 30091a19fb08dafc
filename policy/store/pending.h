/*
 * Pending jobs, which pruning keeps: those that run, or whose token is owed. Each has a symlink,
 * STORE/.owed/JOB.UID.CLUSTER, from its lead node's first save.
 */
#ifndef MM_STORE_PENDING_H
#define MM_STORE_PENDING_H

#include "store/job-list.h"

struct mm_job_list mm_pending_list(const struct mm_store *store);

int mm_pending_add(const struct mm_store *store, struct mm_job_key key, struct mm_error *error);
void mm_pending_remove(const struct mm_store *store, struct mm_job_key key);

/* Also true on an error. */
bool mm_is_pending(const struct mm_store *store, struct mm_job_key key);

/* The owner of the pending folder, and so of our files on this file system. */
uid_t mm_pending_owner(const struct mm_store *store);

#endif
