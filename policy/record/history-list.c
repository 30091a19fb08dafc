#include "record/history-list.h"

#include <string.h>

/* Some workflow tools give every job a new script. Those jobs must not crowd out the rest. */
#define MANY_SINGLE_RUNS (MM_MAX_ENTRIES / 4)

static void drop(struct mm_history *history, size_t index)
{
	struct mm_history_entry *entry = &history->entries[index];

	memmove(entry, entry + 1, (--history->count - index) * sizeof(*entry));
}

bool mm_history_is_newer(const struct mm_history_entry *a, const struct mm_history_entry *b)
{
	return a->end_time != b->end_time ? a->end_time > b->end_time : a->job_id > b->job_id;
}

/* Returns how many entries have the key. */
static size_t find_oldest(const struct mm_history *history, uint64_t key, size_t *index)
{
	size_t count = 0;

	for (size_t i = 0; i < history->count; i++) {
		if (history->entries[i].key == key) {
			*index = i;
			count++;
		}
	}
	return count;
}

static size_t least_useful(const struct mm_history *history)
{
	size_t single_count = 0;
	size_t oldest_single = 0;
	size_t index;

	for (size_t i = 0; i < history->count; i++) {
		if (find_oldest(history, history->entries[i].key, &index) == 1) {
			oldest_single = i;
			single_count++;
		}
	}
	return single_count > MANY_SINGLE_RUNS ? oldest_single : history->count - 1;
}

void mm_history_insert(struct mm_history *history, const struct mm_history_entry *entry)
{
	struct mm_history_entry *entries = history->entries;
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
	if (find_oldest(history, entry->key, &index) > MM_MAX_RUNS)
		drop(history, index);
	if (history->count > MM_MAX_ENTRIES)
		drop(history, least_useful(history));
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
