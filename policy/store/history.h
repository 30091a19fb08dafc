/* Each user's latest runs in brief, for `auto`. They are quick to find, and outlast pruning. */
#ifndef MM_STORE_HISTORY_H
#define MM_STORE_HISTORY_H

#include "record/history-list.h"
#include "store/layout.h"

/* Add an ended attempt of a batch job, in place of any earlier attempt of it. */
int mm_history_add(const struct mm_store *store, const struct mm_job_record *job,
		   struct mm_error *error);

/* The user's runs with that key. A file that cannot be read has none. */
void mm_history_read(const struct mm_store *store, const char *cluster, uint64_t uid, uint64_t key,
		     struct mm_history *history);

#endif
