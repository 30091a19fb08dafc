/* A bounded list of runs, and which of them it drops. */
#ifndef MM_RECORD_HISTORY_LIST_H
#define MM_RECORD_HISTORY_LIST_H

#include "record/history-entry.h"

#define MM_MAX_ENTRIES 128

/*
 * Zero-initialize. The job that ended last is first. A key keeps its last MM_MAX_RUNS entries, and
 * a few older ones for mm_peak_follows_request.
 */
struct mm_history {
	struct mm_run entries[MM_MAX_ENTRIES + 1];
	size_t count;
};

bool mm_history_is_newer(const struct mm_run *a, const struct mm_run *b);

/* Whether both ask in one form, for the same tasks and CPUs per node. */
bool mm_history_is_like(const struct mm_run *a, const struct mm_run *b);

/* The entry replaces that of an earlier attempt of its job. */
void mm_history_insert(struct mm_history *history, const struct mm_run *entry);

/* What the runs like `job` say, which has just ended and need not be in the list. */
struct mm_past mm_history_past_of(const struct mm_history *history, const struct mm_run *job);

/* These drop all other entries. */
void mm_history_keep_key(struct mm_history *history, uint64_t key);
void mm_history_keep_array(struct mm_history *history, uint64_t array_job_id);

#endif
