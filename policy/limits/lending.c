#include "limits/lending.h"

/* This much of a node is never lent. It lasts an owner until a stopped job's memory is free. */
#define RESERVE_PERCENT 3
/* A borrower keeps this much cache, for its program's own code. */
#define KEPT_CACHE_BYTES (32 * MM_MIB)

const char *const mm_take_back_words[MM_TAKE_BACKS] = {
	[MM_NOT_TAKEN_BACK] = "",      [MM_TAKEN_FOR_NODE] = "node",
	[MM_TAKEN_AT_STEP] = "step",   [MM_TAKEN_FOR_SHARED] = "shared-memory",
	[MM_TAKEN_AT_START] = "start",
};

static const char *const take_back_texts[MM_TAKE_BACKS] = {
	[MM_NOT_TAKEN_BACK] = "",
	[MM_TAKEN_FOR_NODE] = "the node ran short of memory",
	[MM_TAKEN_AT_STEP] = "Slurm allows no borrowing while srun starts a step",
	[MM_TAKEN_FOR_SHARED] = "shared memory and files in /dev/shm cannot be borrowed",
	[MM_TAKEN_AT_START] = "a program in it sizes itself, and the node could not lend enough",
};

const char *mm_take_back_text(uint64_t reason)
{
	return reason < MM_TAKE_BACKS ? take_back_texts[reason] : "";
}

static int64_t signed_bytes(uint64_t bytes)
{
	return (int64_t)mm_min(bytes, INT64_MAX / 4);
}

/* Negative if the node has lent too much. */
static int64_t idle_bytes_of(const struct mm_node_memory *node, int64_t reserve_bytes)
{
	int64_t physical_bytes = signed_bytes(node->available_bytes) -
				 signed_bytes(node->used_cache_bytes) - reserve_bytes;
	int64_t allowed_bytes = signed_bytes(node->jobs_max_bytes) - signed_bytes(node->jobs_bytes);

	return physical_bytes < allowed_bytes ? physical_bytes : allowed_bytes;
}

static uint64_t borrowed_cache_bytes(const struct mm_borrower *borrower)
{
	if (borrower->is_stopping)
		return 0;
	return mm_min(
		mm_sub_sat(borrower->cache_bytes, KEPT_CACHE_BYTES),
		mm_sub_sat(borrower->need_bytes + borrower->cache_bytes, borrower->request_bytes));
}

/* What a stop frees, beyond what a trim would. */
static int64_t freed_bytes(const struct mm_borrower *borrower)
{
	return signed_bytes(mm_sub_sat(borrower->need_bytes, borrower->shared_bytes) +
			    borrower->cache_bytes - borrowed_cache_bytes(borrower));
}

static double work_of(const struct mm_borrower *borrower)
{
	return (double)borrower->need_bytes * (double)borrower->age_ms * (double)borrower->nodes;
}

static struct mm_borrower *least_work(struct mm_borrower *borrowers, size_t count)
{
	struct mm_borrower *least = NULL;

	for (struct mm_borrower *at = borrowers; at < borrowers + count; at++)
		if (!at->is_stopping && !at->must_stop && at->need_bytes > at->request_bytes &&
		    (!least || work_of(at) < work_of(least)))
			least = at;
	return least;
}

/* Returns the idle memory after the stops. */
static int64_t choose_victims(struct mm_borrower *borrowers, size_t count, int64_t idle_bytes)
{
	struct mm_borrower *victim;

	while (idle_bytes < 0 && (victim = least_work(borrowers, count))) {
		victim->must_stop = true;
		idle_bytes += freed_bytes(victim);
	}
	/* A large victim may make the small ones before it needless. */
	for (victim = borrowers; victim < borrowers + count; victim++) {
		if (victim->must_stop && idle_bytes >= freed_bytes(victim)) {
			victim->must_stop = false;
			idle_bytes -= freed_bytes(victim);
		}
	}
	return idle_bytes;
}

uint64_t mm_lending_plan(const struct mm_node_memory *node, struct mm_borrower *borrowers,
			 size_t count)
{
	int64_t reserve_bytes = signed_bytes(node->total_bytes / 100 * RESERVE_PERCENT);
	int64_t idle_bytes = idle_bytes_of(node, reserve_bytes);
	uint64_t cache_bytes = 0;
	uint64_t wanted_bytes;

	for (struct mm_borrower *at = borrowers; at < borrowers + count; at++) {
		at->must_stop = false;
		cache_bytes += borrowed_cache_bytes(at);
		idle_bytes += at->is_stopping ? freed_bytes(at) : 0;
	}
	idle_bytes = choose_victims(borrowers, count, idle_bytes + signed_bytes(cache_bytes)) -
		     signed_bytes(cache_bytes);
	/* A trim takes time, so it begins while the reserve is still there twice. */
	wanted_bytes = idle_bytes < reserve_bytes ?
			       mm_min((uint64_t)(2 * reserve_bytes - idle_bytes), cache_bytes) :
			       0;
	for (struct mm_borrower *at = borrowers; at < borrowers + count; at++)
		at->trim_bytes =
			wanted_bytes == 0 || at->must_stop ?
				0 :
				mm_scale_down(borrowed_cache_bytes(at), wanted_bytes, cache_bytes);
	return idle_bytes > reserve_bytes ? (uint64_t)(idle_bytes - reserve_bytes) : 0;
}
