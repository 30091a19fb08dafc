/* How an array's members agree on its sizing: through symlinks in the array's folder. */
#ifndef MM_STORE_ARRAY_TURNS_H
#define MM_STORE_ARRAY_TURNS_H

#include "store/layout.h"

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
