/*
 * Users can write any retry state. It must read back unchanged, and never earn more than the cap.
 */
#include "fuzz.h"

#include "limits/retry.h"

static void assert_reads_back(const struct mm_retry_state *retry_state)
{
	const struct mm_retry_state_text first = mm_retry_state_format(retry_state);
	struct mm_retry_state again;

	assert(is_scrubbed(first.text) && !strchr(first.text, ' '));
	/* One with no field is written as the bare prefix, which is not a state. */
	assert(mm_retry_state_parse(first.text, &again) ||
	       strcmp(first.text, MM_RETRY_STATE_PREFIX) == 0);
	assert(strcmp(mm_retry_state_format(&again).text, first.text) == 0);
	assert(again.typed_bytes == retry_state->typed_bytes &&
	       again.retries == retry_state->retries);
}

static void try_text(char *text, size_t length)
{
	const struct mm_headroom any = { MM_UNLIMITED, MM_BY_NODE };
	const struct mm_slurm_limits limits = { any, any, any, 0 };
	const struct mm_layout layout = { length % 2, 2, 8, 4, 4 };
	const uint64_t cap_bytes = 4 * MM_GIB;
	const uint64_t bytes = 200 * MM_MIB;
	const struct mm_retry_state none = { 0 };
	struct mm_error error;
	struct mm_retry_state retry_state;
	struct mm_headroom headroom;

	if (!mm_retry_state_parse(text, &retry_state)) {
		assert(strcmp(mm_retry_state_format(&retry_state).text, MM_RETRY_STATE_PREFIX) ==
		       0);
		return;
	}
	assert_reads_back(&retry_state);
	retry_state = mm_retry_state_for_request(retry_state, &none, bytes, false);
	headroom = mm_headroom_of(&retry_state, (struct mm_size){ 0 }, cap_bytes, &limits, &layout);
	if (mm_retry_plan(&retry_state, bytes, MM_CAUSE_MEMORY, 3, headroom, &error) < 0) {
		assert(*error.text && is_scrubbed(error.text));
		return;
	}
	assert(retry_state.size_bytes > bytes &&
	       retry_state.size_bytes <= mm_max(cap_bytes, retry_state.typed_bytes));
	assert_reads_back(&retry_state);
}
