/* Whether an attempt earns another, and at what size. mem_model(8) has the rules. */
#ifndef MM_CORE_RETRY_H
#define MM_CORE_RETRY_H

#include "core/room.h"
#include "core/spec.h"

struct mm_attempt_end {
	enum mm_retry_cause kill; /* the worst in it so far; MM_CAUSE_MEMORY is the worst */
	uint64_t peak_bytes; /* of the node that had that kill, or else of this one */
	bool is_stopped; /* by us, at a kill */
	bool failed; /* its script did */
	bool timed_out;
	bool was_short; /* of memory or cache, which may have slowed it */
};

enum mm_retry_cause mm_worse_kill(enum mm_retry_cause a, enum mm_retry_cause b);

/*
 * Whether a kill stops an attempt that has `bytes` and that Slurm can requeue. Its script must not
 * go on to mark the work as done, or to delete its input. `room_bytes` is the most that it may get.
 */
bool mm_retry_stops_at_kill(const struct mm_spec *spec, const struct mm_note *note, uint64_t bytes,
			    uint64_t room_bytes);

/* `bytes` is what the attempt had. */
enum mm_retry_cause mm_retry_cause_of(struct mm_attempt_end end, const struct mm_note *note,
				      uint64_t bytes);

/* Fails, and says why, if the job has had its retries or cannot grow. */
int mm_retry_plan(struct mm_note *note, uint64_t bytes, enum mm_retry_cause cause,
		  uint64_t most_retries, struct mm_room room, struct mm_error *error);

/* The request after a kill at `bytes`, before any cap. `retry` counts from 1. */
uint64_t mm_retry_after_kill_bytes(uint64_t bytes, uint64_t typed_bytes, uint64_t retry);

enum mm_skipping { MM_SKIPPED_NOTHING, MM_MAY_HAVE_SKIPPED, MM_SKIPPED_WORK };

/* A rerun that does the same work needs at least what the retried attempt had reached. */
enum mm_skipping mm_retry_skipping(uint64_t peak_bytes, uint64_t killed_bytes);

#endif
