/* Whether an attempt earns another, and at what size. mem_model(8) has the rules. */
#ifndef MM_CORE_RETRY_H
#define MM_CORE_RETRY_H

#include "core/room.h"

struct mm_attempt_end {
	enum mm_retry_cause kill; /* the worst in it so far; MM_CAUSE_MEMORY is the worst */
	bool failed; /* its script did, or oom=job is about to end it */
	bool timed_out;
};

enum mm_retry_cause mm_worse_kill(enum mm_retry_cause a, enum mm_retry_cause b);

/* `bytes` is what the attempt had. */
enum mm_retry_cause mm_retry_cause_of(struct mm_attempt_end end, const struct mm_note *note,
				      uint64_t bytes);

/* Fails, and says why, if the job has had its retries or cannot grow. */
int mm_retry_plan(struct mm_note *note, uint64_t bytes, enum mm_retry_cause cause,
		  uint64_t most_retries, struct mm_room room, struct mm_error *error);

#endif
