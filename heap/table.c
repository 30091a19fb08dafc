#include "table.h"

#include "base/units.h"

#include <string.h>

#define SITE_IS_BUSY (UINT64_C(1) << 63)
/* With this few samples, new ones are taken more often again. */
#define FEW_SAMPLES 2048

struct mm_own mm_own;

static void raise_to(uint64_t *end, uint64_t least)
{
	for (uint64_t now; (now = MM_LOAD(*end)) < least && !MM_SWAP_IF(*end, now, least);)
		continue;
}

static uint64_t hash_of(const struct mm_heap_stack *stack)
{
	uint64_t hash = stack->depth;

	for (size_t i = 0; i < stack->depth; i++)
		hash = mm_heap_mix(hash, (uint64_t)stack->frames[i].module << 32 |
						 stack->frames[i].offset);
	for (const char *at = stack->script_function; *at; at++)
		hash = mm_heap_mix(hash, (unsigned char)*at);
	return hash | 1;
}

static bool join_site(struct mm_heap_site *site, uint64_t hash)
{
	if (MM_LOAD(site->hash) != hash)
		return false;
	if (MM_ADD(site->users, 1) < SITE_IS_BUSY && MM_LOAD(site->hash) == hash)
		return true;
	MM_ADD(site->users, -1);
	return false;
}

static size_t find_site(struct mm_heap_table *table, const struct mm_heap_stack *stack, size_t ways)
{
	uint64_t hash = hash_of(stack);
	size_t first = (hash >> 32) % MM_HEAP_SITE_BUCKETS;
	uint64_t end = mm_min(MM_LOAD(table->header.site_end), MM_HEAP_SITES);

	for (size_t i = first; i < end; i += MM_HEAP_SITE_BUCKETS)
		if (join_site(&table->sites[i], hash))
			return i;
	for (size_t i = first; i < ways * MM_HEAP_SITE_BUCKETS; i += MM_HEAP_SITE_BUCKETS) {
		struct mm_heap_site *site = &table->sites[i];

		if (!MM_SWAP_IF(site->users, 0, SITE_IS_BUSY))
			continue;
		raise_to(&table->header.site_end, i + 1);
		site->stack = *stack;
		MM_STORE(site->hash, hash);
		MM_ADD(site->users, 1 - SITE_IS_BUSY);
		return i;
	}
	return MM_HEAP_SITES;
}

/* Recursion makes endless stacks, so the last ways are kept for shortened ones. */
size_t mm_table_take_site(struct mm_heap_table *table, struct mm_heap_stack *stack)
{
	static const struct {
		uint32_t depth;
		size_t ways;
	} attempts[] = { { MM_HEAP_DEPTH, MM_HEAP_SITE_WAYS - 4 },
			 { 8, MM_HEAP_SITE_WAYS - 2 },
			 { 3, MM_HEAP_SITE_WAYS } };
	size_t site = MM_HEAP_SITES;

	for (size_t i = 0; site == MM_HEAP_SITES && i < MM_COUNT(attempts); i++) {
		while (stack->depth > attempts[i].depth)
			stack->frames[--stack->depth] = (struct mm_heap_frame){ 0 };
		site = find_site(table, stack, attempts[i].ways);
	}
	return site;
}

static void add_users(struct mm_heap_table *table, union mm_heap_facts facts, int count)
{
	if (facts.site < MM_HEAP_SITES)
		MM_ADD(table->sites[facts.site].users, count);
}

static size_t bucket_of(uint64_t address)
{
	return mm_filter_index(address) / ((1 << MM_FILTER_BITS) / MM_HEAP_BUCKETS);
}

static uint16_t tag_of(uint64_t address)
{
	return (uint16_t)(mm_heap_mix(0, address) >> 16) | 1;
}

static bool is_block(struct mm_heap_table *table, const struct mm_heap_sample *slot)
{
	return slot < table->mappings;
}

/* `count` is 1 for a sample that enters the slot, and -1 for one that leaves. */
static void index_sample(struct mm_heap_table *table, const struct mm_heap_sample *slot,
			 uint64_t address, int count)
{
	size_t index = (size_t)(slot - table->blocks);

	MM_ADD((is_block(table, slot) ? &mm_own.blocks : &mm_own.mappings)->count, count);
	if (!is_block(table, slot))
		return;
	MM_ADD(mm_own.filter[mm_filter_index(address)], count);
	MM_STORE(mm_own.tags[index % MM_HEAP_BUCKETS][index / MM_HEAP_BUCKETS],
		 count > 0 ? tag_of(address) : 0);
}

static bool fill(struct mm_heap_table *table, struct mm_heap_sample *slot,
		 struct mm_heap_sample sample)
{
	if (MM_LOAD(slot->address) != 0 || !MM_SWAP_IF(slot->address, 0, MM_HEAP_BUSY))
		return false;
	MM_STORE(slot->facts.word, sample.facts.word);
	index_sample(table, slot, sample.address, 1);
	MM_STORE(slot->address, sample.address);
	return true;
}

/* False if the slot no longer has that address. Else the caller gets the sample's use of a site. */
static bool empty(struct mm_heap_table *table, struct mm_heap_sample *slot, uint64_t address,
		  union mm_heap_facts *facts)
{
	if (address <= MM_HEAP_BUSY || !MM_SWAP_IF(slot->address, address, MM_HEAP_BUSY))
		return false;
	facts->word = MM_LOAD(slot->facts.word);
	index_sample(table, slot, address, -1);
	MM_STORE(slot->address, 0);
	return true;
}

static struct mm_heap_sample load(const struct mm_heap_sample *slot)
{
	uint64_t address = MM_LOAD(slot->address);

	return (struct mm_heap_sample){ address, { MM_LOAD(slot->facts.word) } };
}

static void thin(struct mm_heap_table *table, struct mm_heap_sample *slots, size_t count,
		 uint64_t level)
{
	for (struct mm_heap_sample *slot = slots; slot < slots + count; slot++) {
		struct mm_heap_sample sample = load(slot);
		union mm_heap_facts raised = sample.facts;

		raised.level = level;
		if (sample.facts.top_level >= level && sample.facts.level < level)
			MM_SWAP_IF(slot->facts.word, sample.facts.word, raised.word);
		else if (sample.facts.top_level < level &&
			 empty(table, slot, sample.address, &raised))
			add_users(table, raised, -1);
	}
}

static bool place_block(struct mm_heap_table *table, struct mm_heap_sample sample)
{
	size_t bucket = bucket_of(sample.address);

	for (size_t way = 0; way < MM_HEAP_WAYS; way++) {
		size_t index = way * MM_HEAP_BUCKETS + bucket;

		if (MM_LOAD(mm_own.tags[bucket][way]) != 0)
			continue;
		raise_to(&table->header.block_end, index + 1);
		if (fill(table, &table->blocks[index], sample))
			return true;
	}
	return false;
}

static bool place_mapping(struct mm_heap_table *table, struct mm_heap_sample sample)
{
	for (size_t i = 0; i < MM_HEAP_MAPPINGS; i++) {
		if (fill(table, &table->mappings[i], sample)) {
			raise_to(&table->header.mapping_end, i + 1);
			return true;
		}
	}
	return false;
}

static void add(struct mm_heap_table *table, struct mm_heap_sample sample,
		bool (*place)(struct mm_heap_table *, struct mm_heap_sample),
		struct mm_thinning *thinning, struct mm_heap_sample *slots, size_t count)
{
	uint64_t level = MM_LOAD(thinning->level);

	if (level > 0 && MM_LOAD(thinning->count) < FEW_SAMPLES)
		MM_SWAP_IF(thinning->level, level, level - 1);
	for (; level <= sample.facts.top_level; level++) {
		sample.facts.level = mm_max(sample.facts.level, level);
		if (place(table, sample))
			return;
		/* Another thread may be thinning, but could be stopped, so none waits for it. */
		if (level < MM_HEAP_TOP_LEVEL) {
			raise_to(&thinning->level, level + 1);
			thin(table, slots, count, level + 1);
		}
	}
	add_users(table, sample.facts, -1);
}

void mm_table_add_block(struct mm_heap_table *table, struct mm_heap_sample sample)
{
	/* It may have been freed by a call that we do not see, such as jemalloc's sdallocx. */
	if (MM_LOAD(mm_own.filter[mm_filter_index(sample.address)]))
		mm_table_remove_block(table, sample.address);
	add(table, sample, place_block, &mm_own.blocks, table->blocks, MM_HEAP_BLOCKS);
}

void mm_table_add_mapping(struct mm_heap_table *table, struct mm_heap_sample sample)
{
	add(table, sample, place_mapping, &mm_own.mappings, table->mappings, MM_HEAP_MAPPINGS);
}

void mm_table_remove_block(struct mm_heap_table *table, uint64_t address)
{
	size_t bucket = bucket_of(address);
	uint16_t tag = tag_of(address);
	union mm_heap_facts facts;

	for (size_t way = 0; way < MM_HEAP_WAYS; way++) {
		if (MM_LOAD(mm_own.tags[bucket][way]) == tag &&
		    empty(table, &table->blocks[way * MM_HEAP_BUCKETS + bucket], address, &facts)) {
			add_users(table, facts, -1);
			return;
		}
	}
}

static void keep_part(struct mm_heap_table *table, union mm_heap_facts facts, uint64_t start,
		      uint64_t end, mm_shrinker *shrink)
{
	if (start >= end || !shrink(&facts, end - start))
		return;
	add_users(table, facts, 1);
	mm_table_add_mapping(table, (struct mm_heap_sample){ start, facts });
}

bool mm_table_cut_mappings(struct mm_heap_table *table, uint64_t start, uint64_t end,
			   mm_shrinker *shrink)
{
	uint64_t count = mm_min(MM_LOAD(table->header.mapping_end), MM_HEAP_MAPPINGS);
	bool was_shared = false;

	for (size_t i = 0; i < count; i++) {
		struct mm_heap_sample sample = load(&table->mappings[i]);

		if (sample.address >= end || sample.address + sample.facts.bytes <= start ||
		    !empty(table, &table->mappings[i], sample.address, &sample.facts))
			continue;
		keep_part(table, sample.facts, sample.address, start, shrink);
		keep_part(table, sample.facts, end, sample.address + sample.facts.bytes, shrink);
		add_users(table, sample.facts, -1);
		was_shared |= sample.facts.is_shared;
	}
	return was_shared;
}

static struct mm_heap_header header_of(const struct mm_heap_table *table)
{
	const struct mm_heap_header *header = &table->header;

	return (struct mm_heap_header){ MM_HEAP_LAYOUT,
					mm_min(MM_LOAD(header->block_end), MM_HEAP_BLOCKS),
					mm_min(MM_LOAD(header->mapping_end), MM_HEAP_MAPPINGS),
					mm_min(MM_LOAD(header->site_end), MM_HEAP_SITES),
					mm_min(MM_LOAD(header->module_end), MM_HEAP_MODULES) };
}

static uint64_t rough_bytes_of(const struct mm_heap_sample *slots, size_t count)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < count; i++) {
		struct mm_heap_sample sample = load(&slots[i]);

		if (sample.address > MM_HEAP_BUSY)
			bytes += mm_max(sample.facts.bytes,
					MM_HEAP_INTERVAL_BYTES << sample.facts.level);
	}
	return bytes;
}

uint64_t mm_table_rough_bytes(const struct mm_heap_table *table)
{
	const struct mm_heap_header header = header_of(table);

	return rough_bytes_of(table->blocks, header.block_end) +
	       rough_bytes_of(table->mappings, header.mapping_end);
}

/* Empty slots are skipped, so that their pages are never touched. */
static void copy_samples(struct mm_heap_table *to, const struct mm_heap_table *from,
			 struct mm_heap_sample *copies, const struct mm_heap_sample *slots,
			 size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct mm_heap_sample sample = load(&slots[i]);
		size_t site = sample.facts.site;

		if (sample.address <= MM_HEAP_BUSY)
			continue;
		copies[i] = sample;
		if (site < MM_HEAP_SITES && to->sites[site].users++ == 0) {
			to->sites[site].hash = from->sites[site].hash;
			to->sites[site].stack = from->sites[site].stack;
		}
	}
}

void mm_table_copy(struct mm_heap_table *to, const struct mm_heap_table *from)
{
	struct mm_heap_header header = header_of(from);

	copy_samples(to, from, to->blocks, from->blocks, header.block_end);
	copy_samples(to, from, to->mappings, from->mappings, header.mapping_end);
	/* Other threads may have added sites and modules meanwhile. */
	to->header = header = header_of(from);
	memcpy(to->modules, from->modules, header.module_end * sizeof(*to->modules));
}

static void index_samples(struct mm_heap_table *table, const struct mm_heap_sample *slots,
			  size_t count)
{
	for (const struct mm_heap_sample *slot = slots; slot < slots + count; slot++)
		if (slot->address != 0)
			index_sample(table, slot, slot->address, 1);
}

void mm_table_index(struct mm_heap_table *table)
{
	index_samples(table, table->blocks, table->header.block_end);
	index_samples(table, table->mappings, table->header.mapping_end);
}
