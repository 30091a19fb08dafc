#include "eh-frame.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include <dwarf.h>

/* DWARF's numbers for x86-64. */
enum { FRAME_POINTER = 6, STACK_POINTER = 7, RETURN_ADDRESS = 16 };

#define MAX_REMEMBERED 4

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
};

struct row {
	struct mm_frame_rule rule;
	bool is_outermost;
};

struct machine {
	uint64_t pc;
	uint64_t code_factor;
	int64_t data_factor;
	struct row row;
	struct row first;
	struct row remembered[MAX_REMEMBERED];
	size_t depth;
};

static int32_t int32_at(const uint8_t *at)
{
	int32_t value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static uint64_t read_fixed(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size && cursor->at < cursor->end; i++)
		value |= (uint64_t)*cursor->at++ << 8 * i;
	return value;
}

static uint64_t read_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	uint64_t byte = 0x80;
	unsigned shift = 0;

	for (; byte & 0x80 && shift < 56; shift += 7) {
		byte = read_fixed(cursor, 1);
		value |= (byte & 0x7f) << shift;
	}
	return is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

static uint64_t read_unsigned(struct cursor *cursor)
{
	return read_leb128(cursor, false);
}

static int64_t read_factored(struct machine *machine, struct cursor *cursor, bool is_signed)
{
	return (int64_t)(read_leb128(cursor, is_signed) * (uint64_t)machine->data_factor);
}

static void skip_block(struct cursor *cursor)
{
	uint64_t length = read_unsigned(cursor);

	cursor->at =
		length < (uint64_t)(cursor->end - cursor->at) ? cursor->at + length : cursor->end;
}

static void set_base(struct machine *machine, uint64_t number)
{
	machine->row.rule.base = number == STACK_POINTER ? MM_FROM_STACK_POINTER :
				 number == FRAME_POINTER ? MM_FROM_FRAME_POINTER :
							   MM_LAST_FRAME;
}

/* An offset of 0 stands for any other place than the stack. */
static void set_saved(struct machine *machine, uint64_t number, int64_t offset)
{
	if (number == FRAME_POINTER)
		machine->row.rule.saved_offset = offset;
	if (number == RETURN_ADDRESS)
		machine->row.is_outermost = offset != -8;
}

static void restore(struct machine *machine, uint64_t number)
{
	set_saved(machine, number,
		  number == RETURN_ADDRESS ? -8 : machine->first.rule.saved_offset);
}

static bool run_register_instruction(struct machine *machine, struct cursor *cursor, uint8_t code)
{
	uint64_t number = read_unsigned(cursor);

	switch (code) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_saved(machine, number,
			  read_factored(machine, cursor, code == DW_CFA_offset_extended_sf));
		return true;
	case DW_CFA_restore_extended:
		restore(machine, number);
		return true;
	case DW_CFA_def_cfa:
		machine->row.rule.offset = (int64_t)read_unsigned(cursor);
		set_base(machine, number);
		return true;
	case DW_CFA_def_cfa_register:
		set_base(machine, number);
		return true;
	case DW_CFA_register:
		read_unsigned(cursor);
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		skip_block(cursor);
		break;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		break;
	default:
		return false;
	}
	set_saved(machine, number, 0);
	return true;
}

/* False for an instruction that compilers do not emit. */
static bool run_instruction(struct machine *machine, struct cursor *cursor)
{
	uint8_t code = *cursor->at++;
	uint8_t operand = code & 0x3f;

	switch (code & 0xc0 ? code & 0xc0 : code) {
	case DW_CFA_advance_loc:
		machine->pc += operand * machine->code_factor;
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		machine->pc += read_fixed(cursor, (size_t)1 << (code - DW_CFA_advance_loc1)) *
			       machine->code_factor;
		return true;
	case DW_CFA_offset:
		set_saved(machine, operand, read_factored(machine, cursor, false));
		return true;
	case DW_CFA_restore:
		restore(machine, operand);
		return true;
	case DW_CFA_remember_state:
		if (machine->depth == MAX_REMEMBERED)
			return false;
		machine->remembered[machine->depth++] = machine->row;
		return true;
	case DW_CFA_restore_state:
		if (machine->depth == 0)
			return false;
		machine->row = machine->remembered[--machine->depth];
		return true;
	case DW_CFA_def_cfa_offset:
		machine->row.rule.offset = (int64_t)read_unsigned(cursor);
		return true;
	case DW_CFA_def_cfa_expression:
		skip_block(cursor);
		machine->row.rule.base = MM_LAST_FRAME;
		return true;
	case DW_CFA_GNU_args_size:
		read_unsigned(cursor);
		return true;
	case DW_CFA_nop:
		return true;
	default:
		return run_register_instruction(machine, cursor, code);
	}
}

static bool run(struct machine *machine, struct cursor cursor, uint64_t pc)
{
	while (cursor.at < cursor.end && machine->pc <= pc)
		if (!run_instruction(machine, &cursor))
			return false;
	return true;
}

/* What follows an entry's length and id. Empty for the 64-bit format, which linkers do not emit. */
static struct cursor body_of(const uint8_t *entry)
{
	int32_t length = int32_at(entry);

	return (struct cursor){ entry + 8, entry + 4 + (length > 4 ? length : 4) };
}

/* The common entry, which the function's own entry continues. */
static bool run_common(struct machine *machine, struct cursor cursor, uint64_t pc)
{
	/* Its version, and the first letter of its augmentation. */
	if (read_fixed(&cursor, 2) >> 8 != 'z')
		return false;
	while (read_fixed(&cursor, 1) != 0)
		continue;
	machine->code_factor = read_unsigned(&cursor);
	machine->data_factor = (int64_t)read_leb128(&cursor, true);
	if (read_unsigned(&cursor) != RETURN_ADDRESS)
		return false;
	skip_block(&cursor);
	return run(machine, cursor, pc);
}

/* The last pair of the header's sorted table that starts at or before `pc`, or NULL. */
static const uint8_t *find_pair(const uint8_t *header, uint64_t pc)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const uint8_t *pairs = header + 12;
	size_t low = 0;

	if (int32_at(header) != int32_at(usual))
		return NULL;
	for (size_t high = (uint32_t)int32_at(header + 8); low < high;) {
		size_t middle = (low + high) / 2;

		if ((uintptr_t)header + (uint64_t)int32_at(pairs + 8 * middle) <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 ? pairs + 8 * (low - 1) : NULL;
}

struct mm_frame_rule mm_eh_frame_rule(const uint8_t *header, uint64_t pc)
{
	static const struct mm_frame_rule last = { MM_LAST_FRAME, 0, 0 };
	const uint8_t *pair = header ? find_pair(header, pc) : NULL;
	struct machine machine = { 0 };
	const uint8_t *entry;
	struct cursor own;

	if (!pair)
		return last;
	entry = header + int32_at(pair + 4);
	own = body_of(entry);
	machine.pc = (uintptr_t)own.at;
	machine.pc += (uint64_t)(int32_t)read_fixed(&own, 4);
	/* If the two starts agree, the entry has the usual encoding. */
	if (machine.pc != (uintptr_t)header + (uint64_t)int32_at(pair) ||
	    pc - machine.pc >= read_fixed(&own, 4) ||
	    !run_common(&machine, body_of(entry + 4 - int32_at(entry + 4)), pc))
		return last;
	machine.first = machine.row;
	skip_block(&own);
	return run(&machine, own, pc) && !machine.row.is_outermost ? machine.row.rule : last;
}
