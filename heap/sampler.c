/* Integers only: floating point would set the program's exception flags. */
#include "sampler.h"

#include "python.h"
#include "table.h"

#include "base/units.h"

#include <errno.h>
#include <sys/auxv.h>
#include <unistd.h>

#define ONE (UINT64_C(1) << 24) /* in fixed point */
#define LN_2 (ONE * 693147 / 1000000)
/* log2(1 + x) is x + BULGE x (1 - x) within 0.008, and that is right on average. */
#define BULGE (ONE * 3438 / 10000)

MM_THREAD_LOCAL uint64_t mm_bytes_left;

static MM_THREAD_LOCAL uint64_t random_state;
static MM_THREAD_LOCAL uint64_t drawn_level; /* of mm_bytes_left */

static uint64_t next_random(void)
{
	static uint64_t threads;

	if (random_state == 0) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		const uint8_t *seed = (const uint8_t *)getauxval(AT_RANDOM);

		random_state = mm_heap_mix(MM_ADD(threads, 1) << 32, seed[0] | seed[15] << 8);
	}
	random_state += UINT64_C(0xd1342543de82ef95);
	return mm_heap_mix(mm_heap_mix(0, random_state), 0);
}

/* Exponential, so that every byte is as likely to be sampled, whatever the pattern of calls. */
static uint64_t draw_interval_bytes(uint64_t level)
{
	uint64_t uniform = next_random() | 1;
	uint64_t zeros = (uint64_t)__builtin_clzll(uniform);
	uint64_t x = (uniform << zeros << 1) / (UINT64_MAX / ONE + 1);
	uint64_t minus_log2 = (zeros + 1) * ONE - x - BULGE * (x * (ONE - x) / ONE) / ONE;

	return (minus_log2 * LN_2 / ONE * MM_HEAP_INTERVAL_BYTES / ONE << level) + 1;
}

/* An interval that ended `reached_bytes` into the block would have done so until it was doubled. */
static union mm_heap_facts facts_of(uint64_t bytes, uint64_t reached_bytes, uint64_t level)
{
	uint64_t doublings = 63 - (uint64_t)__builtin_clzll(bytes / reached_bytes);

	return (union mm_heap_facts){ .bytes = mm_min(bytes, MM_HEAP_MAX_BYTES),
				      .level = level,
				      .top_level = mm_min(level + doublings, MM_HEAP_TOP_LEVEL) };
}

static void record(const void *start, union mm_heap_facts facts, struct mm_caller caller,
		   void (*add)(struct mm_heap_table *, struct mm_heap_sample))
{
	int saved_errno = errno;
	struct mm_heap_table *table;

	mm_table_users++;
	table = mm_publish_table_for(facts.bytes);
	if (table) {
		struct mm_heap_stack stack = { 0 };

		mm_stack_read(table, caller, &stack);
		mm_python_function(stack.script_function, sizeof(stack.script_function));
		facts.site = mm_table_take_site(table, &stack);
		add(table, (struct mm_heap_sample){ (uintptr_t)start, facts });
	}
	mm_table_users--;
	errno = saved_errno;
}

void mm_sample_block(const void *block, uint64_t bytes, struct mm_caller caller)
{
	/* A thread's first call has no interval yet. */
	uint64_t reached_bytes = mm_bytes_left ? mm_bytes_left : draw_interval_bytes(0);
	uint64_t level = drawn_level;

	if (bytes < reached_bytes) {
		mm_bytes_left = reached_bytes - bytes;
		return;
	}
	drawn_level = MM_LOAD(mm_own.blocks.level);
	mm_bytes_left = draw_interval_bytes(drawn_level);
	record(block, facts_of(bytes, reached_bytes, level), caller, mm_table_add_block);
}

void mm_forget_block(const void *block)
{
	struct mm_heap_table *table;

	mm_table_users++;
	table = MM_LOAD(mm_own.table);
	if (table)
		mm_table_remove_block(table, (uintptr_t)block);
	mm_table_users--;
}

static uint64_t in_whole_pages(uint64_t bytes)
{
	uint64_t page_bytes = getauxval(AT_PAGESZ);

	return mm_divide_up(mm_min(bytes, UINT64_MAX / 2), page_bytes) * page_bytes;
}

/* Sample the part anew, given that the whole was sampled. */
static bool shrink(union mm_heap_facts *facts, uint64_t bytes)
{
	uint64_t reached_bytes;

	while ((reached_bytes = draw_interval_bytes(facts->level)) > facts->bytes)
		continue;
	if (reached_bytes > bytes)
		return false;
	facts->top_level = facts_of(bytes, reached_bytes, facts->level).top_level;
	facts->bytes = bytes;
	return true;
}

bool mm_forget_mapping(const void *start, uint64_t bytes)
{
	struct mm_heap_table *table;
	bool was_shared = false;

	mm_table_users++;
	table = MM_LOAD(mm_own.table);
	if (table) {
		mm_python_forget((uintptr_t)start, bytes);
		was_shared = mm_table_cut_mappings(
			table, (uintptr_t)start, (uintptr_t)start + in_whole_pages(bytes), shrink);
	}
	mm_table_users--;
	return was_shared;
}

void mm_sample_mapping(const void *start, uint64_t bytes, bool is_shared, struct mm_caller caller)
{
	uint64_t level = MM_LOAD(mm_own.mappings.level);
	uint64_t reached_bytes = draw_interval_bytes(level);
	union mm_heap_facts facts;

	bytes = in_whole_pages(bytes);
	if (bytes < reached_bytes)
		return;
	facts = facts_of(bytes, reached_bytes, level);
	facts.is_shared = is_shared;
	record(start, facts, caller, mm_table_add_mapping);
}
