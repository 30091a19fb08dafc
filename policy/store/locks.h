/*
 * Nodes never talk to each other, yet only a few of a wide job's may print, and only one may
 * signal it. They take seats in the job's folder of the store, first come first served.
 */
#ifndef MM_STORE_LOCKS_H
#define MM_STORE_LOCKS_H

#include "store/layout.h"

enum mm_lock_result {
	MM_LOCK_UNKNOWN, /* the store failed, or shows no other node: all may think that they won */
	MM_LOCK_ACQUIRED,
	MM_LOCK_BUSY,
};

/* own-files.c lists the topics, and deletes no other. */
enum mm_lock_result mm_lock_take(const struct mm_store *store, const struct mm_node_record *record,
				 const char *topic, unsigned locks);

/* For a new attempt of the job. */
void mm_locks_clear(const struct mm_store *store, const struct mm_node_record *record);

#endif
