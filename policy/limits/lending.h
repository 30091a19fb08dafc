/*
 * Lending a node's idle memory to lowered jobs, and taking it back. Slurm reserves a lowered job's
 * request; the job borrows whatever it uses above that. Every other job is an owner.
 */
#ifndef MM_LIMITS_LENDING_H
#define MM_LIMITS_LENDING_H

#include "base/units.h"

#include <stdbool.h>
#include <stddef.h>

/* Why a loan was taken back. Retry states hold these numbers, so they never change. */
enum mm_take_back {
	MM_NOT_TAKEN_BACK = 0,
	MM_TAKEN_FOR_NODE = 1, /* its idle memory ran short */
	MM_TAKEN_AT_STEP = 2, /* Slurm wrote its own limit again, for a new step */
	MM_TAKEN_FOR_SHARED = 3, /* shared memory, which a kill may not free, passed the request */
	MM_TAKEN_AT_START = 4, /* it got no loan and ran out, or too little and sizes itself */
	MM_TAKE_BACKS
};

/* As records have them; the first is empty. */
extern const char *const mm_take_back_words[MM_TAKE_BACKS];

/* A clause for the job's owner and the log. Empty for none, or for a later release's number. */
const char *mm_take_back_text(uint64_t reason);

/* The least that a job which may borrow is lowered to. */
uint64_t mm_lending_least_request_bytes(uint64_t typed_bytes);

struct mm_node_memory {
	uint64_t total_bytes;
	uint64_t free_bytes;
	uint64_t available_bytes; /* free memory and all page cache, as MemAvailable */
	uint64_t used_cache_bytes; /* of that, what programs depend on, and all of borrowers' */
	uint64_t jobs_bytes; /* what all jobs use, with their page cache */
	uint64_t jobs_max_bytes; /* what MemSpecLimit leaves them; or MM_UNLIMITED */
};

/* A job that may borrow, on one node. */
struct mm_borrower {
	uint64_t request_bytes;
	uint64_t need_bytes;
	uint64_t shared_bytes; /* of its need */
	uint64_t cache_bytes; /* beside its need */
	uint64_t age_ms;
	uint64_t nodes; /* all of which lose their work if it is stopped */
	bool is_stopping; /* its memory is about to be free */
	/* The plan. */
	bool must_stop;
	uint64_t trim_bytes;
};

/*
 * Decide whose page cache to trim, and whom to stop if that is not enough. Returns how much more
 * the node can lend before anything has to be done.
 */
uint64_t mm_lending_plan(const struct mm_node_memory *node, struct mm_borrower *borrowers,
			 size_t count);

/*
 * A kernel that runs out of free pages evicts from every cgroup, owners' too. So the node keeps
 * some free for its borrowers, by evicting the idle page cache of its services. Start from zeros.
 */
struct mm_eviction {
	uint64_t evicted_bytes; /* so far, for what is borrowed now; the caller adds to it */
	/* The plan. */
	uint64_t evict_bytes;
	uint64_t lasts_bytes; /* plan again when this much more has been allocated */
};

/* After mm_lending_plan. */
void mm_lending_plan_eviction(const struct mm_node_memory *node,
			      const struct mm_borrower *borrowers, size_t count,
			      struct mm_eviction *eviction);

#endif
