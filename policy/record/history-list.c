#include "record/history-list.h"

#include "core/setbacks.h"

#include <string.h>

/* Some workflow tools give every job a new script. Those jobs must not crowd out the rest. */
#define MANY_SINGLE_RUNS (MM_MAX_ENTRIES / 4)

/* Enough runs to show their spread. */
#define REFERENCE_RUNS 10

static void drop(struct mm_history *history, size_t index)
{
	struct mm_run *entry = &history->entries[index];

	memmove(entry, entry + 1, (--history->count - index) * sizeof(*entry));
}

bool mm_history_is_newer(const struct mm_run *a, const struct mm_run *b)
{
	return a->end_time != b->end_time ? a->end_time > b->end_time : a->job_id > b->job_id;
}

bool mm_history_is_like(const struct mm_run *a, const struct mm_run *b)
{
	return a->form == b->form && a->tasks_per_node == b->tasks_per_node &&
	       a->cpus_per_node == b->cpus_per_node;
}

static size_t count_key(const struct mm_history *history, uint64_t key, size_t end)
{
	size_t count = 0;

	for (size_t i = 0; i < end; i++)
		count += history->entries[i].key == key;
	return count;
}

/*
 * A program that sizes itself is detected by comparing runs that were lowered with runs that were
 * not. So the last few of each kind stay for as long as a recent run is of the other.
 */
static bool is_reference(const struct mm_history *history, size_t index)
{
	const struct mm_run *entry = &history->entries[index];
	size_t age = 0;
	size_t same_kind = 0;
	bool has_other_kind = false;

	for (const struct mm_run *newer = history->entries; newer < entry; newer++) {
		age += newer->key == entry->key;
		if (newer->key != entry->key || newer->kind != MM_RUN_COMPLETE ||
		    newer->typed_bytes != entry->typed_bytes || !mm_history_is_like(newer, entry))
			continue;
		if (mm_run_was_lowered(newer) == mm_run_was_lowered(entry))
			same_kind++;
		else
			has_other_kind |= age <= MM_MAX_RUNS;
	}
	return entry->kind == MM_RUN_COMPLETE && has_other_kind && same_kind < REFERENCE_RUNS;
}

static void trim_key(struct mm_history *history, uint64_t key)
{
	size_t age = count_key(history, key, history->count);

	for (size_t i = history->count; age > MM_MAX_RUNS && i-- > 0;) {
		if (history->entries[i].key != key)
			continue;
		age--;
		if (!is_reference(history, i))
			drop(history, i);
	}
}

static size_t least_useful(const struct mm_history *history)
{
	size_t single_count = 0;
	size_t oldest_single = 0;
	size_t oldest = history->count - 1;

	for (size_t i = 0; i < history->count; i++) {
		if (count_key(history, history->entries[i].key, history->count) == 1) {
			oldest_single = i;
			single_count++;
		}
	}
	while (is_reference(history, oldest))
		oldest--;
	return single_count > MANY_SINGLE_RUNS ? oldest_single : oldest;
}

void mm_history_insert(struct mm_history *history, const struct mm_run *entry)
{
	struct mm_run *entries = history->entries;
	size_t index;

	for (size_t i = history->count; i-- > 0;) {
		if (entries[i].job_id != entry->job_id)
			continue;
		/* A slow node may add an attempt after the next one has ended. */
		if (entries[i].restart_count > entry->restart_count &&
		    mm_history_is_newer(&entries[i], entry))
			return;
		drop(history, i);
	}
	for (index = history->count++; index > 0 && mm_history_is_newer(entry, &entries[index - 1]);
	     index--)
		entries[index] = entries[index - 1];
	entries[index] = *entry;
	trim_key(history, entry->key);
	if (history->count > MM_MAX_ENTRIES)
		drop(history, least_useful(history));
}

/* If a job fails with more memory too, its earlier failure says nothing about memory. */
static bool is_replaced_by(const struct mm_run *entry, const struct mm_run *job)
{
	return entry->job_id == job->job_id &&
	       (entry->restart_count == job->restart_count ||
		(job->failed_bytes > 0 && mm_run_was_lowered(entry)));
}

/* Only its rerun shows whether memory was the cause, so no other run may pass that failure on. */
static bool awaits_rerun(const struct mm_run *entry, const struct mm_run *job)
{
	return entry->job_id != job->job_id && mm_run_was_lowered(entry) &&
	       entry->state != MM_JOB_COMPLETED && entry->failed_bytes > 0;
}

struct mm_past mm_history_past_of(const struct mm_history *history, const struct mm_run *job)
{
	struct mm_run runs[MM_MAX_ENTRIES + 1] = { *job };
	size_t count = 1;

	for (size_t i = 0; i < history->count; i++)
		if (mm_history_is_like(&history->entries[i], job) &&
		    !is_replaced_by(&history->entries[i], job) &&
		    !awaits_rerun(&history->entries[i], job))
			runs[count++] = history->entries[i];
	return (struct mm_past){ mm_setback_of(runs, count, NULL),
				 mm_earlier_kill_bytes(runs, count) };
}

void mm_history_keep_key(struct mm_history *history, uint64_t key)
{
	for (size_t i = history->count; i-- > 0;)
		if (history->entries[i].key != key)
			drop(history, i);
}

void mm_history_keep_array(struct mm_history *history, uint64_t array_job_id)
{
	for (size_t i = history->count; i-- > 0;)
		if (array_job_id == MM_UNKNOWN || history->entries[i].array_job_id != array_job_id)
			drop(history, i);
}
