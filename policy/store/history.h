/* Each user's latest runs in brief, for `auto`. They are quick to find, and outlast pruning. */
#ifndef MM_STORE_HISTORY_H
#define MM_STORE_HISTORY_H

#include "record/job.h"
#include "store/layout.h"

/* A size in a job's own form: per node or per CPU. */
struct mm_unit_sizing {
	uint64_t bytes; /* whole MiB; MM_UNKNOWN to keep the typed request */
	uint64_t warn_share; /* as in struct mm_note */
	size_t run_count; /* complete runs */
};

/* Add an ended attempt of a batch job, in place of any earlier attempt of it. */
void mm_history_add(const struct mm_store *store, const struct mm_job_record *job);

/* The size for queued members of the job's array that are like it, from that array's runs. */
struct mm_unit_sizing mm_history_size_members(const struct mm_store *store,
					      const struct mm_job_record *job);

#endif
