/*
 * Users can write any retry state. It must read back unchanged, and never earn more than the cap.
 */
#include "fuzz.h"

#include "limits/retry.h"

static void assert_reads_back(const struct mm_note *note)
{
	const struct mm_note_text first = mm_note_format(note);
	struct mm_note again;

	assert(is_scrubbed(first.text) && !strchr(first.text, ' '));
	/* One with no field is written as the bare prefix, which is not a state. */
	assert(mm_note_parse(first.text, &again) || strcmp(first.text, MM_NOTE_PREFIX) == 0);
	assert(strcmp(mm_note_format(&again).text, first.text) == 0);
	assert(again.typed_bytes == note->typed_bytes && again.retries == note->retries);
}

static void try_text(char *text, size_t length)
{
	const struct mm_room any = { MM_UNLIMITED, MM_BY_NODE };
	const struct mm_slurm_limits limits = { any, any, any, 0 };
	const struct mm_layout layout = { length % 2, 2, 8, 4, 4 };
	const uint64_t cap_bytes = 4 * MM_GIB;
	const uint64_t bytes = 200 * MM_MIB;
	const struct mm_note none = { 0 };
	struct mm_error error;
	struct mm_note note;
	struct mm_room room;

	if (!mm_note_parse(text, &note)) {
		assert(strcmp(mm_note_format(&note).text, MM_NOTE_PREFIX) == 0);
		return;
	}
	assert_reads_back(&note);
	note = mm_note_for_request(note, &none, bytes, false);
	room = mm_room_of(&note, (struct mm_size){ 0 }, cap_bytes, &limits, &layout);
	if (mm_retry_plan(&note, bytes, MM_CAUSE_MEMORY, 3, room, &error) < 0) {
		assert(*error.text && is_scrubbed(error.text));
		return;
	}
	assert(note.size_bytes > bytes && note.size_bytes <= mm_max(cap_bytes, note.typed_bytes));
	assert_reads_back(&note);
}
