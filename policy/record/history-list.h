/* A bounded list of history entries, and which of them it drops. */
#ifndef MM_RECORD_HISTORY_LIST_H
#define MM_RECORD_HISTORY_LIST_H

#include "core/history.h"
#include "record/history-entry.h"

#define MM_MAX_ENTRIES 128

/*
 * Zero-initialize. The job that ended last is first. A key keeps its last MM_MAX_RUNS entries, and
 * a few older ones for core/self-sizing.h.
 */
struct mm_history {
	struct mm_history_entry entries[MM_MAX_ENTRIES + 1];
	size_t count;
};

bool mm_history_is_newer(const struct mm_history_entry *a, const struct mm_history_entry *b);

/* Whether both ask in one form, for the same tasks and CPUs per node. */
bool mm_history_is_like(const struct mm_history_entry *a, const struct mm_history_entry *b);

/* The entry replaces that of an earlier attempt of its job. */
void mm_history_insert(struct mm_history *history, const struct mm_history_entry *entry);

/* What the runs like `job` say, which has just ended and need not be in the list. */
struct mm_past mm_history_past_of(const struct mm_history *history,
				  const struct mm_history_entry *job);

/* The same for a job that has yet to run. */
struct mm_setback mm_history_setback(const struct mm_history *history,
				     const struct mm_history_entry *job);

/* These drop all other entries. */
void mm_history_keep_key(struct mm_history *history, uint64_t key);
void mm_history_keep_array(struct mm_history *history, uint64_t array_job_id);

#endif
