/*
 * Cross-node locks, as symlinks in the job's store folder. Nodes do not talk to each other, so they
 * use these to let only a few of them print, and only one signal the job.
 */
#ifndef MM_STORE_LOCKS_H
#define MM_STORE_LOCKS_H

#include "store/layout.h"

enum mm_lock_result {
	MM_LOCK_UNKNOWN, /* the store failed or may not be shared, so exclusion is not certain */
	MM_LOCK_ACQUIRED,
	MM_LOCK_BUSY,
};

/*
 * Take one of the topic's `locks` locks. Add any new topic to own-files.c, or it is never deleted.
 */
enum mm_lock_result mm_lock_take(const struct mm_store *store, const struct mm_node_record *record,
				 const char *topic, unsigned locks);

struct mm_lock_request {
	const struct mm_store *store;
	const struct mm_node_record *record;
	const char *topic;
	unsigned locks;
};

/* The same as the work of a subprocess, since the store may hang. It replies with the result. */
int mm_lock_reply(const void *request);

/* Take a topic's only lock in such a subprocess, and wait for it. */
enum mm_lock_result mm_lock_take_within(uint64_t limit_ms, const struct mm_store *store,
					const struct mm_node_record *record, const char *topic);

/* Remove the job's locks, before a new attempt. */
void mm_locks_clear(const struct mm_store *store, const struct mm_node_record *record);

#endif
