#include "stack.h"

#include "eh-frame.h"
#include "peek.h"
#include "publish.h"
#include "table.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

/*
 * glibc's struct dl_find_object, which is declared here so that older headers will do. The function
 * takes no lock. It came with glibc 2.35, and RHEL 9 has it too.
 */
struct object {
	uint64_t flags;
	const uint64_t *start;
	const void *end;
	const struct link_map *map;
	const uint8_t *eh_frame_header;
	uint64_t reserved[8];
};

extern int find_object(const void *address, struct object *object) __asm__("_dl_find_object")
	__attribute__((weak));

/* What is known of one return address. It is cached, since working it out takes far longer. */
union step {
	uint64_t word;
	struct {
		int64_t offset : 32;
		int64_t saved_offset : 20;
		uint64_t base : 2;
		uint64_t module : 10;
	};
};

/* How far at once the known part of a stack is extended. Farther down may be another stack. */
#define MAX_EXTENSION_BYTES (UINT64_C(1) << 20)

/* The part of the thread's own stack that is known to be readable. It lasts as long as the thread.
 */
static MM_THREAD_LOCAL struct {
	uint64_t start;
	uint64_t end;
} known;

static uint64_t unloads;
/* What each of the table's modules adds to the addresses in its file. */
static uint64_t biases[MM_HEAP_MODULES + 1];

static void anchor_at(const void *address)
{
	known.start = (uintptr_t)address & -MM_PEEK_PAGE_BYTES;
	known.end = known.start + MM_PEEK_PAGE_BYTES;
}

void mm_stack_prepare(void)
{
	anchor_at(__builtin_frame_address(0));
}

static void extend_known(uint64_t stack_pointer)
{
	/* Other threads than the main one have their variables at the top of their stack. */
	if (known.end == 0)
		anchor_at(&known);
	while (known.start - stack_pointer - 1 < MAX_EXTENSION_BYTES &&
	       mm_is_readable(known.start - MM_PEEK_PAGE_BYTES))
		known.start -= MM_PEEK_PAGE_BYTES;
}

static bool is_readable(uint64_t address)
{
	return (address >= known.start && address < known.end) || mm_is_readable(address);
}

bool mm_stack_is_readable(void)
{
	return find_object != NULL;
}

bool mm_stack_is_same_module(const void *code, const void *other_code)
{
	struct object object;
	struct object other;

	return find_object(code, &object) == 0 && find_object(other_code, &other) == 0 &&
	       object.map == other.map;
}

void mm_stack_forget_modules(void)
{
	MM_ADD(unloads, 1);
}

/* The program's own name is empty, and a library's may be relative. */
static void write_path(const char *name, struct mm_heap_module *module)
{
	size_t room = sizeof(module->path) - 1;
	long length = 0;

	if (!*name) {
		syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", module->path, room);
		return;
	}
	if (*name != '/')
		length = syscall(SYS_getcwd, module->path, room);
	if (length > 0)
		module->path[length - 1] = '/';
	for (size_t i = length > 0 ? (size_t)length : 0; i < room && *name; i++)
		module->path[i] = *name++;
}

static uint64_t fingerprint_of(const struct object *object)
{
	/* A program with gaps between its segments is several objects. */
	uint64_t start = *object->map->l_name ? (uintptr_t)object->start :
						getauxval(AT_PHDR) & -MM_PEEK_PAGE_BYTES;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return mm_is_readable(start) ? mm_heap_fingerprint((const uint64_t *)start) : 0;
}

static size_t find_module(struct mm_heap_table *table, const struct object *object)
{
	uint64_t fingerprint = fingerprint_of(object);
	uint64_t key = mm_heap_mix(fingerprint, object->map->l_addr);
	uint64_t count = MM_LOAD(table->header.module_end);
	uint64_t index = 0;

	for (const char *at = object->map->l_name; *at; at++)
		key = mm_heap_mix(key, (unsigned char)*at);
	key |= 1;
	while (index < count && index < MM_HEAP_MODULES &&
	       MM_LOAD(table->modules[index].key) != key)
		index++;
	if (index == count)
		index = MM_ADD(table->header.module_end, 1);
	if (index >= MM_HEAP_MODULES)
		return MM_HEAP_MODULES;
	MM_STORE(biases[index], object->map->l_addr);
	if (MM_LOAD(table->modules[index].key) == 0) {
		write_path(object->map->l_name, &table->modules[index]);
		table->modules[index].fingerprint = fingerprint;
		MM_STORE(table->modules[index].key, key);
	}
	return index;
}

static union step find_step(struct mm_heap_table *table, uint64_t pc)
{
	union step step = { .base = MM_LAST_FRAME, .module = MM_HEAP_MODULES };
	struct object object;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (find_object((const void *)pc, &object) != 0)
		return step;
	step.module = find_module(table, &object);
#ifdef __x86_64__
	const struct mm_frame_rule rule = mm_eh_frame_rule(object.eh_frame_header, pc);

	step.offset = rule.offset;
	step.saved_offset = rule.saved_offset;
	if (step.offset == rule.offset && step.saved_offset == rule.saved_offset)
		step.base = rule.base;
#endif
	return step;
}

/* The first word checks the second, so a slot that two threads wrote at once is not used. */
static union step step_at(struct mm_heap_table *table, uint64_t pc, uint64_t epoch)
{
	uint64_t key = mm_heap_mix(epoch << 48, pc);
	uint64_t *slot = mm_own.rules[key % MM_RULE_SLOTS];
	union step step = { MM_LOAD(slot[1]) };

	if ((MM_LOAD(slot[0]) ^ step.word) == key)
		return step;
	step = find_step(table, pc);
	MM_STORE(slot[0], key ^ step.word);
	MM_STORE(slot[1], step.word);
	return step;
}

void mm_stack_read(struct mm_heap_table *table, struct mm_caller caller,
		   struct mm_heap_stack *stack)
{
	uint64_t epoch = MM_LOAD(unloads);

	extend_known(caller.stack_pointer);
	while (caller.pc != 0 && stack->depth < MM_HEAP_DEPTH) {
		/* A return address may be just past its function. */
		uint64_t pc = caller.pc - 1;
		union step step = step_at(table, pc, epoch);
		uint64_t base = step.base == MM_FROM_FRAME_POINTER ? caller.frame_pointer :
								     caller.stack_pointer;
		uint64_t above = base + (uint64_t)step.offset;

		stack->frames[stack->depth++] =
			(struct mm_heap_frame){ step.module,
						(uint32_t)(pc - MM_LOAD(biases[step.module])) };
		if (step.base == MM_LAST_FRAME || above <= caller.stack_pointer)
			return;
		if (step.saved_offset != 0)
			caller.frame_pointer =
				mm_peek(above + (uint64_t)step.saved_offset, is_readable);
		caller.pc = mm_peek(above - sizeof(uint64_t), is_readable);
		caller.stack_pointer = above;
	}
}
