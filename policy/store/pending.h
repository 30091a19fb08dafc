/* The jobs that still run, or whose figures Slurm has yet to get: STORE/.owed/JOB.UID.CLUSTER. */
#ifndef MM_STORE_PENDING_H
#define MM_STORE_PENDING_H

#include "store/layout.h"

int mm_pending_add(const struct mm_store *store, struct mm_job_key key, struct mm_error *error);
void mm_pending_remove(const struct mm_store *store, struct mm_job_key key);

/* True too if that cannot be found out. */
bool mm_is_pending(const struct mm_store *store, struct mm_job_key key);

/* Whose the folder of marks is, and so whose our files are on this file system. */
uid_t mm_pending_owner(const struct mm_store *store);

/* Goes on while `visit` returns true. */
int mm_each_pending(const struct mm_store *store, bool (*visit)(struct mm_job_key key, void *data),
		    void *data, struct mm_error *error);

/* Note that the job was published without some node, so that a late one makes it owed again. */
void mm_pending_mark_partial(const struct mm_store *store, struct mm_job_key key);
void mm_pending_note_arrival(const struct mm_store *store, struct mm_job_key key);

#endif
