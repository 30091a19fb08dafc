/* How an array's members agree on its sizing: through symlinks in the array's folder. */
#ifndef MM_STORE_ARRAY_TURNS_H
#define MM_STORE_ARRAY_TURNS_H

#include "store/layout.h"

/* Whether the array was submitted with this request. The first member to end says what that was. */
bool mm_array_has_request(const struct mm_store *store, struct mm_job_key array, uint64_t bytes);

/*
 * One member sizes the array in each few seconds. Returns true when it is this one's turn, or false
 * at once if another has a turn coming, and so will see all that this one has stored.
 */
bool mm_array_await_turn(const struct mm_store *store, struct mm_job_key array);

#endif
