/*
 * This process's table of samples. Nothing here takes a lock or calls malloc, so it is safe in a
 * signal handler and in the child of a threaded process.
 */
#ifndef MM_HEAP_TABLE_H
#define MM_HEAP_TABLE_H

#include "measure/heap-table.h"

#include <stdbool.h>

#define MM_LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define MM_STORE(word, value) __atomic_store_n(&(word), (value), __ATOMIC_RELEASE)
#define MM_ADD(word, value) __atomic_fetch_add(&(word), (value), __ATOMIC_ACQ_REL)
#define MM_SWAP_IF(word, expected, value) __sync_bool_compare_and_swap(&(word), (expected), (value))

#ifdef __x86_64__
#define MM_PAGE_BYTES 4096
#else
#define MM_PAGE_BYTES 65536 /* at most */
#endif

#define MM_FILTER_BITS 17
#define MM_RULE_SLOTS 4096

/* Every level keeps half the samples of the one below. */
struct mm_thinning {
	uint64_t level;
	uint64_t count;
};

/* The kernel clears this in the child of any fork, even one that runs no handlers. */
struct mm_own {
	/* Counts the samples by a hash of their address, so that most calls of free end here. */
	uint8_t filter[1 << MM_FILTER_BITS];
	/* A short hash of each block's address, with a bucket's ways side by side. */
	uint16_t tags[MM_HEAP_BUCKETS][MM_HEAP_WAYS];
	uint64_t rules[MM_RULE_SLOTS][2]; /* for stack.c; they name the table's modules */
	struct mm_heap_table *table; /* NULL until the process has allocated enough */
	uint64_t skipped_bytes; /* before that */
	uint64_t misses; /* the samples since then that found no profiler */
	struct mm_thinning blocks;
	struct mm_thinning mappings;
} __attribute__((aligned(MM_PAGE_BYTES)));

extern struct mm_own mm_own __attribute__((visibility("hidden")));

static inline size_t mm_filter_index(uint64_t address)
{
	return address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - MM_FILTER_BITS);
}

static inline bool mm_table_may_have(const void *block)
{
	return __atomic_load_n(&mm_own.filter[mm_filter_index((uintptr_t)block)], __ATOMIC_RELAXED);
}

/* Read mm_own.table once and pass it on: a signal handler that forks clears it in the child. */

/* The index of that stack's site, for one new sample. */
size_t mm_table_take_site(struct mm_heap_table *table, struct mm_heap_stack *stack);

/* The sample may be dropped, if the table is at a higher level than its top level. */
void mm_table_add_block(struct mm_heap_table *table, struct mm_heap_sample sample);
void mm_table_add_mapping(struct mm_heap_table *table, struct mm_heap_sample sample);

void mm_table_remove_block(struct mm_heap_table *table, uint64_t address);

/* Changes a sample to stand for a part of itself. False if that part is not sampled. */
typedef bool mm_shrinker(union mm_heap_facts *facts, uint64_t bytes);

/* Removes that range from the mappings. Returns whether any part of it was shared. */
bool mm_table_cut_mappings(struct mm_heap_table *table, uint64_t start, uint64_t end,
			   mm_shrinker *shrink);

/* The sizes of the samples, each counted as at least one interval. */
uint64_t mm_table_rough_bytes(const struct mm_heap_table *table);

/* Copy the parts that are in use to a blank table. */
void mm_table_copy(struct mm_heap_table *to, const struct mm_heap_table *from);

/* In a new child whose table is such a copy: rebuild the rest of mm_own. */
void mm_table_index(struct mm_heap_table *table);

#endif
