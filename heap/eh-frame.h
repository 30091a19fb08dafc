/*
 * How to get from a function's frame to its caller's on x86-64, by a module's .eh_frame. libgcc's
 * and libunwind's unwinders take locks, may call malloc, and crash on a wrong table.
 */
#ifndef MM_HEAP_EH_FRAME_H
#define MM_HEAP_EH_FRAME_H

#include <stdint.h>

enum mm_frame_base { MM_LAST_FRAME, MM_FROM_STACK_POINTER, MM_FROM_FRAME_POINTER };

/* The caller's stack pointer is the base plus the offset. The return address is just below it. */
struct mm_frame_rule {
	enum mm_frame_base base;
	int64_t offset;
	int64_t saved_offset; /* of the caller's frame pointer, from its stack pointer; or 0 */
};

/* `header` is the .eh_frame_hdr of the module that holds `pc`. An unusual rule ends the walk. */
struct mm_frame_rule mm_eh_frame_rule(const uint8_t *header, uint64_t pc);

#endif
