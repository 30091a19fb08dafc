/*
 * The queue of tokens: STORE/.queue/WAIT[+NODES]:JOB.UID.CLUSTER. An entry is due WAIT seconds
 * after its link was made, by the store's clock.
 *
 * The queue says when to look at a job, and store/pending.h says whether its token is owed. A job
 * stays pending until that is settled, so a process that takes an entry and dies loses nothing.
 */
#ifndef MM_PUBLISH_QUEUE_H
#define MM_PUBLISH_QUEUE_H

#include "store/layout.h"

/* Due at once: the job has ended, and needs slurmdbd. Also makes it pending. */
int mm_queue_add(const struct mm_store *store, struct mm_job_key key, struct mm_error *error);

/*
 * Due later: the token replaces a comment that slurmctld may still have. If slurmctld restarts
 * before it forgets the job, it sends that comment to slurmdbd again.
 */
int mm_queue_add_check(const struct mm_store *store, struct mm_job_key key);

/* Due later, and again for a day: only that many nodes have reported, and more may follow. */
void mm_queue_add_partial(const struct mm_store *store, struct mm_job_key key, uint64_t nodes);

/* One monitor works for a whole cluster. Returns a descriptor that holds the lock, or -1. */
int mm_queue_lock(const struct mm_store *store, const char *cluster);

/* Take off the cluster's entries that were due at once, and visit their jobs. Returns how many. */
size_t mm_queue_take(const struct mm_store *store, const char *cluster,
		     void (*visit)(struct mm_job_key key, void *data), void *data);

/* Make jobs pending again as their later entries fall due; if `early`, without waiting. */
int mm_queue_reopen(const struct mm_store *store, bool early, struct mm_error *error);

#endif
