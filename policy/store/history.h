/* Each user's latest runs in brief, for `auto`. They are quick to find, and outlast pruning. */
#ifndef MM_STORE_HISTORY_H
#define MM_STORE_HISTORY_H

#include "record/auto-size.h"
#include "store/layout.h"

/* Add an ended attempt of a batch job, in place of any earlier attempt of it. */
void mm_history_add(const struct mm_store *store, const struct mm_job_record *job);

/* The user's runs with that key. A file that cannot be read has none. */
void mm_history_read(const struct mm_store *store, const char *cluster, uint64_t uid, uint64_t key,
		     struct mm_history *history);

/* The size for queued members of the job's array that are like it, from that array's runs. */
struct mm_unit_sizing mm_history_size_members(const struct mm_store *store,
					      const struct mm_job_record *job);

#endif
