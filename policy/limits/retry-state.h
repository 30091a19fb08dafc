/*
 * The retry state: what `auto` must remember between a job's attempts. It travels in one of the
 * job's comments, as mem-model-auto:KEY=VALUE,... A user can forge it, so it may decide only what
 * they could ask for.
 */
#ifndef MM_LIMITS_RETRY_STATE_H
#define MM_LIMITS_RETRY_STATE_H

#include "base/units.h"
#include "limits/lending.h"
#include "limits/spec.h"

#include <stdbool.h>
#include <stdint.h>

#define MM_RETRY_STATE_PREFIX "mem-model-auto:"
#define MM_RETRY_STATE_SIZE 480

/* A lower warn_share is not worth a retry state: the warning comes at 90% anyway. */
#define MM_NOTABLE_WARN_SHARE (MM_FULL_SHARE / 100 * 91)

/* Why a job keeps its typed request. Retry states hold these numbers, so they never change. */
enum mm_obstacle {
	MM_OBSTACLE_NONE = 0,
	MM_OBSTACLE_NO_REQUEUE = 1,
	MM_OBSTACLE_EXCLUSIVE = 2,
	MM_OBSTACLE_DEADLINE = 3,
	MM_OBSTACLE_UNREAD_CONF = 4,
	MM_OBSTACLE_OVER_MEMORY_KILL = 5,
	MM_OBSTACLE_SHORT_DELAY = 6,
	MM_OBSTACLE_JOB_SUBMIT = 7,
	MM_OBSTACLE_RERUNS = 8,
	MM_OBSTACLE_RISING = 9,
	MM_OBSTACLE_NO_ANSWER = 10,
	MM_OBSTACLE_FEDERATION = 11,
	MM_OBSTACLE_MINIMUM = 12,
	MM_OBSTACLE_UNDONE = 13,
	MM_OBSTACLE_NOT_ASKED = 14,
	MM_OBSTACLE_NO_HISTORY = 15,
	MM_OBSTACLE_SMALL_SAVING = 16,
	MM_OBSTACLE_SIZES_ITSELF = 17,
	MM_OBSTACLE_FAILED_WITH_LESS = 18,
	MM_OBSTACLE_STARTED_EARLY = 19,
	MM_OBSTACLE_NO_HEADROOM = 20,
	MM_OBSTACLE_DEFAULT = 21,
	MM_OBSTACLE_NO_BORROWING = 22,
	MM_OBSTACLE_LOANS_FAIL = 23,
};

/* What only slurmctld knows. */
struct mm_slurm_terms {
	bool is_unknown; /* it was asked, and did not answer */
	bool is_federated;
	uint64_t least_bytes; /* for the whole job; MM_UNLIMITED if it may need all that it has */
};

/* For the job's owner and the log. Empty for none, or for a number of a later release. */
const char *mm_obstacle_text(uint64_t obstacle);

/* Retry states hold these numbers, so they never change. */
enum mm_retry_cause {
	MM_CAUSE_NONE = 0,
	MM_CAUSE_MEMORY = 1, /* a kill at a limit that grows with the request */
	MM_CAUSE_FAILURE = 2, /* any other failure or kill, below the typed request */
	MM_CAUSE_TIMEOUT = 3, /* likewise */
	MM_CAUSE_TAKEN_BACK = 4, /* it was borrowing; the rerun uses no retry */
};

/* 0 means "none" in each field. Sizes are per node or per CPU, as the job asks. */
struct mm_retry_state {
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
	uint64_t runs_on; /* it has no headroom, so a kill does not stop it */
	uint64_t taken_back; /* enum mm_take_back, of any earlier attempt */
	uint64_t outgrown_loan_bytes; /* if the last retried attempt was killed at that limit */
	uint64_t needs_loan; /* it sizes itself, so it must have its typed limit */
	/* These four go only from the script to its steps. */
	uint64_t stops_at_kill; /* see mm_retry_stops_at_kill */
	uint64_t loan_bytes; /* the request that its limits follow */
	uint64_t start_time; /* these two are the work that a take-back would lose */
	uint64_t nodes;
	char refusal[96]; /* why the job did not get size_bytes */
};

/* Whether we have requeued the job, with or without using a retry. */
static inline bool mm_retry_state_has_rerun(const struct mm_retry_state *state)
{
	return state->retries > 0 || state->taken_back != MM_NOT_TAKEN_BACK;
}

static inline bool mm_retry_state_needs_loan(const struct mm_retry_state *state)
{
	return state->needs_loan && state->size_bytes < state->typed_bytes;
}

struct mm_retry_state_text {
	char text[MM_RETRY_STATE_SIZE];
};

struct mm_retry_state_text mm_retry_state_format(const struct mm_retry_state *state);

/* Read the state that ends the text. If there is none, or it is damaged, `state` is all zeros. */
bool mm_retry_state_parse(const char *text, struct mm_retry_state *state);

/*
 * The retry state of a job that now asks for `bytes`. If `found` lacks the typed request, `earlier`
 * gives it. A size that is not ours counts as typed, unless it leaves a lowered job below its typed
 * request: then a job_submit plugin or another node may have set it.
 */
struct mm_retry_state mm_retry_state_for_request(struct mm_retry_state found,
						 const struct mm_retry_state *earlier,
						 uint64_t bytes, bool is_default);

#endif
