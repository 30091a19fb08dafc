/*
 * What `auto` must remember between a job's attempts. It travels in one of the job's comments, as
 * mem-model-auto:KEY=VALUE,... A user can forge it, so it may decide only what they could ask for.
 */
#ifndef MM_CORE_AUTO_NOTE_H
#define MM_CORE_AUTO_NOTE_H

#include "core/size.h"

#include <stdbool.h>
#include <stdint.h>

#define MM_NOTE_PREFIX "mem-model-auto:"
#define MM_NOTE_SIZE 480

/* A lower warn_share is not worth a note: the warning comes at 90% anyway. */
#define MM_NOTABLE_WARN_SHARE (MM_FULL_SHARE / 100 * 91)

/* Notes hold these numbers, so they never change. */
enum mm_retry_cause {
	MM_CAUSE_NONE = 0,
	MM_CAUSE_MEMORY = 1, /* a kill at a limit that grows with the request */
	MM_CAUSE_FAILURE = 2, /* any other failure or kill, below the typed request */
	MM_CAUSE_TIMEOUT = 3, /* likewise */
};

/* 0 means "none" in each field. Sizes are per node or per CPU, as the job asks. */
struct mm_note {
	uint64_t typed_bytes;
	uint64_t is_default; /* the user typed no request, and that one is Slurm's default */
	uint64_t size_bytes; /* what we gave the job, or are about to */
	uint64_t previous_bytes; /* what it had before that */
	uint64_t warn_share; /* of size_bytes: a usual run stays under it */
	uint64_t obstacle; /* enum mm_obstacle: why it was not lowered */
	uint64_t retries;
	uint64_t retried_attempt; /* the last that we requeued; the first attempt is 1 */
	uint64_t cause; /* of that retry */
	uint64_t killed_attempt; /* the last in which a node reported a kill */
	uint64_t kill_cause;
	uint64_t failed_below_typed; /* with no sign that memory was the cause */
	uint64_t placement; /* a hash of the options that choose its nodes, from the filter */
	uint64_t kill_peak_bytes; /* on the node that reported that kill */
	uint64_t killed_bytes; /* the need that the last retried attempt had reached */
	uint64_t runs_on; /* it has no room to grow, so a kill does not stop it */
	uint64_t stops_at_kill; /* only from the script to its steps: see mm_retry_stops_at_kill */
	char refusal[96]; /* why the job did not get size_bytes */
};

struct mm_note_text {
	char text[MM_NOTE_SIZE];
};

struct mm_note_text mm_note_format(const struct mm_note *note);

/* Read the note that ends the text. If there is none, or it is damaged, `note` is all zeros. */
bool mm_note_parse(const char *text, struct mm_note *note);

/*
 * The note of a job that now asks for `bytes`. If `found` lacks the typed request, `earlier` gives
 * it. A size that is not ours counts as typed, unless it leaves a lowered job below its typed
 * request: then a job_submit plugin or another node may have set it.
 */
struct mm_note mm_note_for_request(struct mm_note found, const struct mm_note *earlier,
				   uint64_t bytes, bool is_default);

#endif
