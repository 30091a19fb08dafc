/*
 * Each user's latest runs in brief, for `auto`. They are quick to find, and outlast pruning. A
 * history is a bounded list. Its file has a line of numbers for each entry, whose columns are
 * listed in history.c.
 */
#ifndef MM_SIZING_HISTORY_H
#define MM_SIZING_HISTORY_H

#include "sizing/run.h"
#include "store/layout.h"

#include <stdio.h>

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

/* Add the file's entries. It skips damaged lines, and stops early in a file that is too long. */
void mm_history_parse(FILE *in, struct mm_history *history);

void mm_history_print(const struct mm_history *history, FILE *out);

/* Add an ended attempt of a batch job, in place of any earlier attempt of it. */
int mm_history_add(const struct mm_store *store, const struct mm_job_record *job,
		   struct mm_error *error);

/* The user's runs with that key. A file that cannot be read has none. */
void mm_history_read(const struct mm_store *store, const char *cluster, uint64_t uid, uint64_t key,
		     struct mm_history *history);

#endif
