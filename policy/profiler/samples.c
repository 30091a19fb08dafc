#include "profiler/samples.h"

#include "base/text.h"
#include "profiler/symbols.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define UNKNOWN_LIBRARY "unknown code"

/* Only the pages in use take memory. */
static struct mm_heap_table table;
static struct mm_block blocks[MM_HEAP_BLOCKS + MM_HEAP_MAPPINGS];
static struct mm_allocation owners[MM_MAX_OWNERS];

struct reading {
	uint64_t pid;
	struct mm_samples *samples;
	struct mm_symbols *modules[MM_HEAP_MODULES];
	/* 1 + the owner of each site's blocks, and of its mappings. */
	uint16_t site_owners[2][MM_HEAP_SITES + 1];
};

/* One frame of a stack. */
struct call {
	const struct mm_library *library; /* NULL past the last that is known */
	const char *function;
};

static struct call call_at(struct reading *reading, const struct mm_heap_stack *stack, size_t depth)
{
	struct mm_heap_frame frame;
	struct mm_heap_module *module;
	struct mm_symbols **symbols;
	const struct mm_library *library;

	if (depth >= mm_min(stack->depth, MM_HEAP_DEPTH) ||
	    stack->frames[depth].module >= table.header.module_end)
		return (struct call){ 0 };
	frame = stack->frames[depth];
	module = &table.modules[frame.module];
	symbols = &reading->modules[frame.module];
	module->path[sizeof(module->path) - 1] = '\0';
	if (!*symbols && module->key && *module->path)
		*symbols = mm_symbols_find(module);
	if (!*symbols)
		return (struct call){ 0 };
	library = mm_symbols_library(*symbols);
	return (struct call){ library,
			      library->kind == MM_RUNTIME ?
				      "" :
				      mm_symbols_function(*symbols, reading->pid, frame.offset) };
}

static bool is_generic(struct call call)
{
	return call.library->kind == MM_RUNTIME || mm_function_is_generic(call.function);
}

/*
 * The innermost frame that allocates for itself. An interpreter does so only when it runs the
 * user's code. A program does even in std:: functions, where its lambdas may be inlined. A mapping
 * is its caller's in any case, since an allocator uses it for anyone.
 */
static size_t find_owner(struct reading *reading, const struct mm_heap_stack *stack,
			 bool is_mapping)
{
	size_t owner = 0;
	struct call call;

	for (size_t i = 0; !is_mapping && (call = call_at(reading, stack, i)).library; i++) {
		if (call.library->kind == MM_RUNTIME ||
		    (call.library->kind != MM_PROGRAM && is_generic(call)))
			continue;
		owner = i;
		if (call.library->kind != MM_INTERPRETER || mm_function_is_evaluator(call.function))
			break;
	}
	return owner;
}

/* In a stripped library, the nearest name is that of the function that was called from outside. */
static void name_function(struct reading *reading, const struct mm_heap_stack *stack, size_t depth,
			  struct mm_allocation *owner)
{
	struct call call;

	for (; (call = call_at(reading, stack, depth)).library &&
	       (strcmp(call.library->name, owner->library) == 0 || is_generic(call));
	     depth++) {
		const char *purpose = mm_function_purpose(call.function);

		if (purpose)
			MM_COPY(owner->purpose, purpose);
		if (purpose || (!*owner->function && !is_generic(call)))
			MM_COPY(owner->function, call.function);
		if (purpose || (call.library->kind == MM_PROGRAM && !is_generic(call)))
			return;
	}
}

static struct mm_allocation name_owner(struct reading *reading, const struct mm_heap_stack *stack,
				       bool is_mapping)
{
	size_t depth = find_owner(reading, stack, is_mapping);
	const struct mm_library *library = call_at(reading, stack, depth).library;
	struct mm_allocation owner = { .library = UNKNOWN_LIBRARY };

	if (!library)
		return owner;
	MM_COPY(owner.library, library->name);
	owner.is_internal = library->kind >= MM_KNOWN_LIBRARY;
	if (is_mapping && library->kind == MM_INTERPRETER) {
		MM_COPY(owner.purpose, "small objects");
	} else if (owner.is_internal && !is_mapping && *stack->script_function) {
		MM_FORMAT(owner.function, "%.*s", (int)sizeof(stack->script_function),
			  stack->script_function);
		mm_scrub(owner.function);
		owner.is_internal = false;
	} else if (library->kind != MM_INTERPRETER) {
		name_function(reading, stack, depth, &owner);
	}
	return owner;
}

bool mm_is_same_owner(const struct mm_allocation *a, const struct mm_allocation *b)
{
	return strcmp(a->function, b->function) == 0 && strcmp(a->library, b->library) == 0 &&
	       strcmp(a->purpose, b->purpose) == 0;
}

/* MM_MAX_OWNERS if there is no room. The last places are for libraries without their functions. */
static size_t add_owner(struct mm_samples *samples, struct mm_allocation owner)
{
	for (size_t room = MM_MAX_OWNERS - 64; room <= MM_MAX_OWNERS; room += 64) {
		for (size_t i = 0; i < samples->owner_count; i++)
			if (mm_is_same_owner(&owners[i], &owner))
				return i;
		if (samples->owner_count < room) {
			owners[samples->owner_count] = owner;
			return samples->owner_count++;
		}
		*owner.function = '\0';
	}
	return MM_MAX_OWNERS;
}

static size_t owner_of(struct reading *reading, size_t site, bool is_mapping)
{
	static const struct mm_heap_stack no_stack;
	bool is_known = site < table.header.site_end;
	uint16_t *owner = &reading->site_owners[is_mapping][is_known ? site : MM_HEAP_SITES];

	if (*owner == 0)
		*owner = 1 + add_owner(reading->samples,
				       name_owner(reading,
						  is_known ? &table.sites[site].stack : &no_stack,
						  is_mapping));
	return *owner - 1;
}

/* The block's size over its chance of being sampled. */
static uint64_t weight_of(union mm_heap_facts facts)
{
	double bytes = (double)facts.bytes;

	return (uint64_t)(bytes / -expm1(-bytes / (double)(MM_HEAP_INTERVAL_BYTES << facts.level)));
}

static bool is_filled(const struct mm_heap_sample *slot)
{
	return slot->address > MM_HEAP_BUSY && slot->facts.bytes > 0;
}

static void add_samples(struct reading *reading, const struct mm_heap_sample *slots, size_t count)
{
	for (const struct mm_heap_sample *slot = slots; slot < slots + count; slot++) {
		size_t owner = is_filled(slot) ? owner_of(reading, slot->facts.site,
							  slots == table.mappings) :
						 MM_MAX_OWNERS;

		if (owner < MM_MAX_OWNERS)
			blocks[reading->samples->count++] =
				(struct mm_block){ slot->address, slot->facts.bytes,
						   weight_of(slot->facts), owner,
						   slot->facts.is_shared };
	}
}

static bool read_part(int fd, void *part, size_t size)
{
	return pread(fd, part, size, (char *)part - (char *)&table) == (ssize_t)size;
}

#define READ_ARRAY(fd, array, end) \
	((end) = mm_min(end, MM_COUNT(array)), read_part(fd, array, (end) * sizeof(*(array))))

/* Reads the blocks and the mappings. `first` gets their counts. */
static bool read_slots(int fd, struct mm_heap_header *first)
{
	if (!read_part(fd, &table.header, sizeof(table.header)) ||
	    table.header.layout != MM_HEAP_LAYOUT)
		return false;
	*first = table.header;
	return READ_ARRAY(fd, table.blocks, first->block_end) &&
	       READ_ARRAY(fd, table.mappings, first->mapping_end);
}

bool mm_samples_read(int fd, uint64_t pid, struct mm_samples *samples)
{
	struct reading reading = { .pid = pid, .samples = samples };
	struct mm_heap_header *header = &table.header;
	struct mm_heap_header first;

	*samples = (struct mm_samples){ .blocks = blocks, .owners = owners };
	/* The header again, since the samples may name sites and modules that it did not count. */
	if (!read_slots(fd, &first) || !read_part(fd, header, sizeof(*header)) ||
	    !READ_ARRAY(fd, table.sites, header->site_end) ||
	    !READ_ARRAY(fd, table.modules, header->module_end))
		return false;
	add_samples(&reading, table.blocks, first.block_end);
	add_samples(&reading, table.mappings, first.mapping_end);
	return true;
}

static uint64_t total_weight_of(const struct mm_heap_sample *slots, size_t count)
{
	uint64_t bytes = 0;

	for (const struct mm_heap_sample *slot = slots; slot < slots + count; slot++)
		bytes += is_filled(slot) ? weight_of(slot->facts) : 0;
	return bytes;
}

uint64_t mm_samples_allocated_bytes(int fd)
{
	struct mm_heap_header header;

	if (!read_slots(fd, &header))
		return 0;
	return total_weight_of(table.blocks, header.block_end) +
	       total_weight_of(table.mappings, header.mapping_end);
}
