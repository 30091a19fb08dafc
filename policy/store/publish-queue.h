/*
 * Jobs that have just ended and need slurmdbd, so that one monitor can publish them in batches.
 * Each has a symlink, STORE/.ended.CLUSTER/JOB.UID. The pending list is no use for this: it also
 * holds every running job.
 */
#ifndef MM_STORE_PUBLISH_QUEUE_H
#define MM_STORE_PUBLISH_QUEUE_H

#include "store/layout.h"

void mm_publish_queue_add(const struct mm_store *store, struct mm_job_key key);

/* Returns a descriptor that holds the lock, or -1 if another process has it. */
int mm_publish_queue_lock(const struct mm_store *store, const char *cluster);

/* Take each job off the queue, and visit it. Returns how many there were. */
size_t mm_publish_queue_drain(const struct mm_store *store, const char *cluster,
			      bool (*visit)(struct mm_job_key key, void *data), void *data);

#endif
