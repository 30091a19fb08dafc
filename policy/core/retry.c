#include "core/retry.h"

#include "core/sizing.h"
#include "core/units.h"

#include <inttypes.h>

/* A crash can cost a retry and leave the size as it was. The job must still reach its request. */
#define SPARE_RETRIES 2

static const char *const limiter_words[MM_LIMITERS] = {
	[MM_BY_RETRY_MAX] = "retry-max",
	[MM_BY_SITE] = "the site's cap for retries",
	[MM_BY_PARTITION] = "the partition's limit",
	[MM_BY_QOS] = "the QOS's limit",
	[MM_BY_ASSOCIATION] = "the account's limit",
	[MM_BY_NODE] = "the largest node that it can use",
};

enum mm_retry_cause mm_worse_kill(enum mm_retry_cause a, enum mm_retry_cause b)
{
	return a == MM_CAUSE_MEMORY || b == MM_CAUSE_NONE ? a : b;
}

enum mm_retry_cause mm_retry_cause_of(struct mm_attempt_end end, const struct mm_note *note,
				      uint64_t bytes)
{
	if (bytes >= note->typed_bytes)
		return end.kill == MM_CAUSE_MEMORY && end.failed && !end.timed_out ?
			       MM_CAUSE_MEMORY :
			       MM_CAUSE_NONE;
	if (end.timed_out)
		return MM_CAUSE_TIMEOUT;
	if (end.kill != MM_CAUSE_NONE)
		return end.kill;
	return end.failed ? MM_CAUSE_FAILURE : MM_CAUSE_NONE;
}

int mm_retry_plan(struct mm_note *note, uint64_t bytes, enum mm_retry_cause cause,
		  uint64_t most_retries, struct mm_room room, struct mm_error *error)
{
	uint64_t retry = note->retries + 1;
	uint64_t wanted_bytes = note->typed_bytes;

	if (*note->refusal && note->retries > 0)
		return mm_fail(error, "Slurm did not take its last increase: %s", note->refusal);
	if (retry > most_retries + (bytes < note->typed_bytes ? SPARE_RETRIES : 0))
		return mm_fail(error, "it has reached retry=%" PRIu64, most_retries);
	if (cause == MM_CAUSE_MEMORY)
		wanted_bytes = mm_max(mm_sizing_after_kill_bytes(bytes, note->typed_bytes, retry),
				      retry >= most_retries ? note->typed_bytes : 0);
	wanted_bytes = mm_min(mm_divide_up(wanted_bytes, MM_MIB) * MM_MIB, room.bytes);
	if (wanted_bytes <= bytes)
		return mm_fail(error, "%s allows no more memory", limiter_words[room.limiter]);
	note->size_bytes = wanted_bytes;
	note->previous_bytes = bytes;
	note->warn_share = 0;
	note->retries = retry;
	note->cause = cause;
	note->failed_below_typed |= cause != MM_CAUSE_MEMORY;
	*note->refusal = '\0';
	return 0;
}
