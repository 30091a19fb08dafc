/* The calls that led to an allocation, as places in the files of the table's modules. */
#ifndef MM_HEAP_STACK_H
#define MM_HEAP_STACK_H

#include "measure/heap-table.h"

#include <stdbool.h>

/* The registers of the function that called a hook. */
struct mm_caller {
	uint64_t pc;
	uint64_t stack_pointer;
	uint64_t frame_pointer;
};

#define MM_CALLER \
	((struct mm_caller){ (uintptr_t)__builtin_return_address(0), \
			     (uintptr_t)__builtin_frame_address(0) + 2 * sizeof(void *), \
			     *(const uintptr_t *)__builtin_frame_address(0) })

/* From the constructor, which runs in the main thread. */
void mm_stack_prepare(void);

/* False if libc is too old, or is not glibc. Then call nothing below. */
bool mm_stack_is_readable(void);

/* `stack` starts as zeros. */
void mm_stack_read(struct mm_heap_table *table, struct mm_caller caller,
		   struct mm_heap_stack *stack);

bool mm_stack_is_same_module(const void *code, const void *other_code);

/* Another module may come to the addresses of one that is unloaded. */
void mm_stack_forget_modules(void);

#endif
