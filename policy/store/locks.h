/*
 * How a job's nodes, or an array's members, agree without talking to each other: through symlinks
 * in the job's folder. Nodes take locks so that only a few of them print, and only one signals the
 * job. Members take turns to size their array.
 */
#ifndef MM_STORE_LOCKS_H
#define MM_STORE_LOCKS_H

#include "store/layout.h"

enum mm_lock_result {
	MM_LOCK_UNKNOWN, /* the store failed or may not be shared, so exclusion is not certain */
	MM_LOCK_ACQUIRED,
	MM_LOCK_BUSY,
};

/* Take one of the topic's `locks`. Add any new topic to own-files.c, or it is never deleted. */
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

/* The request that the array was submitted with, which the first member to end gives. */
int mm_array_request(const struct mm_store *store, struct mm_job_key array, uint64_t own_bytes,
		     uint64_t *bytes, struct mm_error *error);

/*
 * One member sizes the array in each few seconds. Returns 1 when it is this one's turn, or 0 at
 * once if another has a turn coming, and so will see all that this one has stored.
 */
int mm_array_await_turn(const struct mm_store *store, struct mm_job_key array,
			struct mm_error *error);

/* False if a member has already asked about this topic. */
bool mm_array_is_news(const struct mm_store *store, struct mm_job_key array, uint16_t topic);

#endif
