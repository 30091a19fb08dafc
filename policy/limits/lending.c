#include "limits/lending.h"

/* This much of a node is never lent. It lasts an owner until a stopped job's memory is free. */
#define RESERVE_PERCENT 3
/* A borrower keeps this much cache, for its program's own code. */
#define KEPT_CACHE_BYTES (32 * MM_MIB)
/* Jobs of one kind often grow together. This limits how many of them Slurm puts on a node. */
#define MAX_TYPED_PER_REQUEST 32
/* Larger sizes count as this, so that a sum over 30,000 jobs cannot overflow. */
#define MAX_BYTES (128 * MM_TIB)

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
	[MM_TAKEN_AT_START] = "it needs more than the node could lend it at its start",
};

const char *mm_take_back_text(uint64_t reason)
{
	return reason < MM_TAKE_BACKS ? take_back_texts[reason] : "";
}

uint64_t mm_lending_least_request_bytes(uint64_t typed_bytes)
{
	return typed_bytes / MAX_TYPED_PER_REQUEST;
}

static int64_t signed_bytes(uint64_t bytes)
{
	return (int64_t)mm_min(bytes, MAX_BYTES);
}

static uint64_t reserve_of(const struct mm_node_memory *node)
{
	return node->total_bytes / 100 * RESERVE_PERCENT;
}

/* Negative if the node has lent too much. */
static int64_t idle_bytes_of(const struct mm_node_memory *node, int64_t reserve_bytes)
{
	int64_t physical_bytes = signed_bytes(node->available_bytes) -
				 signed_bytes(node->used_cache_bytes) - reserve_bytes;
	int64_t allowed_bytes = signed_bytes(node->jobs_max_bytes) - signed_bytes(node->jobs_bytes);

	return physical_bytes < allowed_bytes ? physical_bytes : allowed_bytes;
}

static int64_t borrowed_cache_bytes(const struct mm_borrower *borrower)
{
	uint64_t room_bytes = mm_sub_sat(borrower->request_bytes, borrower->need_bytes);

	return signed_bytes(
		mm_sub_sat(borrower->cache_bytes, mm_max(room_bytes, KEPT_CACHE_BYTES)));
}

/* What a stop frees, beyond what a trim would. */
static int64_t freed_bytes(const struct mm_borrower *borrower)
{
	return signed_bytes(mm_sub_sat(borrower->need_bytes, borrower->shared_bytes)) +
	       signed_bytes(borrower->cache_bytes) - borrowed_cache_bytes(borrower);
}

static bool goes_on(const struct mm_borrower *borrower)
{
	return !borrower->is_stopping && !borrower->must_stop;
}

/* Work is run time. Weighing it by memory would pick small jobs, and so need more of them. */
static bool loses_less(const struct mm_borrower *a, const struct mm_borrower *b)
{
	double a_ms = (double)a->age_ms * (double)a->nodes;
	double b_ms = (double)b->age_ms * (double)b->nodes;

	return a_ms != b_ms ? a_ms < b_ms : a->need_bytes > b->need_bytes;
}

static struct mm_borrower *next_victim(struct mm_borrower *borrowers, size_t count)
{
	struct mm_borrower *victim = NULL;

	for (struct mm_borrower *at = borrowers; at < borrowers + count; at++)
		if (goes_on(at) && at->need_bytes > at->request_bytes &&
		    (!victim || loses_less(at, victim)))
			victim = at;
	return victim;
}

/* Of the victims that are not needed, the one with the most to lose; or NULL. */
static struct mm_borrower *next_to_spare(struct mm_borrower *borrowers, size_t count,
					 int64_t idle_bytes)
{
	struct mm_borrower *spared = NULL;

	for (struct mm_borrower *at = borrowers; at < borrowers + count; at++)
		if (at->must_stop && freed_bytes(at) <= idle_bytes &&
		    (!spared || loses_less(spared, at)))
			spared = at;
	return spared;
}

/* Takes and returns the memory that would be idle if all borrowed cache were trimmed. */
static int64_t choose_victims(struct mm_borrower *borrowers, size_t count, int64_t idle_bytes)
{
	struct mm_borrower *victim;

	while (idle_bytes < 0 && (victim = next_victim(borrowers, count))) {
		victim->must_stop = true;
		idle_bytes += freed_bytes(victim);
	}
	/* A large victim may make the small ones before it needless. */
	while ((victim = next_to_spare(borrowers, count, idle_bytes))) {
		victim->must_stop = false;
		idle_bytes -= freed_bytes(victim);
	}
	return idle_bytes;
}

static int64_t trimmable_bytes(const struct mm_borrower *borrowers, size_t count)
{
	int64_t bytes = 0;

	for (const struct mm_borrower *at = borrowers; at < borrowers + count; at++)
		bytes += goes_on(at) ? borrowed_cache_bytes(at) : 0;
	return bytes;
}

/* Each gives up the same share of its borrowed cache. */
static void share_trim(struct mm_borrower *borrowers, size_t count, uint64_t wanted_bytes)
{
	uint64_t cache_bytes = (uint64_t)trimmable_bytes(borrowers, count);

	for (struct mm_borrower *at = borrowers; cache_bytes > 0 && at < borrowers + count; at++)
		if (goes_on(at))
			at->trim_bytes =
				mm_scale_down((uint64_t)borrowed_cache_bytes(at),
					      mm_min(wanted_bytes, cache_bytes), cache_bytes);
}

uint64_t mm_lending_plan(const struct mm_node_memory *node, struct mm_borrower *borrowers,
			 size_t count)
{
	int64_t reserve_bytes = signed_bytes(reserve_of(node));
	int64_t idle_bytes = idle_bytes_of(node, reserve_bytes);

	for (struct mm_borrower *at = borrowers; at < borrowers + count; at++) {
		at->must_stop = false;
		at->trim_bytes = 0;
		idle_bytes += borrowed_cache_bytes(at) + (at->is_stopping ? freed_bytes(at) : 0);
	}
	idle_bytes = choose_victims(borrowers, count, idle_bytes);
	idle_bytes -= trimmable_bytes(borrowers, count);
	/* A trim takes time, so it begins while the reserve is still there twice. */
	if (idle_bytes >= reserve_bytes)
		return (uint64_t)(idle_bytes - reserve_bytes);
	share_trim(borrowers, count, (uint64_t)(2 * reserve_bytes - idle_bytes));
	return 0;
}

void mm_lending_plan_eviction(const struct mm_node_memory *node,
			      const struct mm_borrower *borrowers, size_t count,
			      struct mm_eviction *eviction)
{
	uint64_t wanted_bytes = 2 * reserve_of(node);
	uint64_t borrowed_bytes = 0;
	uint64_t most_bytes;

	for (const struct mm_borrower *at = borrowers; at < borrowers + count; at++)
		if (goes_on(at))
			borrowed_bytes += mm_sub_sat(at->need_bytes, at->request_bytes);
	/* Services make room for loans and their next growth, not for all that fills a node. */
	most_bytes = borrowed_bytes + mm_min(borrowed_bytes, wanted_bytes);
	eviction->evicted_bytes = mm_min(eviction->evicted_bytes, most_bytes);
	eviction->evict_bytes = mm_min(mm_sub_sat(wanted_bytes, node->free_bytes),
				       most_bytes - eviction->evicted_bytes);
	eviction->lasts_bytes = mm_max(node->free_bytes, wanted_bytes) - reserve_of(node);
}
