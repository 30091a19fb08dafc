/* Which allocations are sampled. None of these changes errno. */
#ifndef MM_HEAP_SAMPLER_H
#define MM_HEAP_SAMPLER_H

#include "publish.h"
#include "stack.h"

/* The bytes that this thread may allocate before its next sample. It starts at 0. */
extern MM_THREAD_LOCAL uint64_t mm_bytes_left;

/* Counts the allocation, and samples it if it takes all of mm_bytes_left. */
void mm_sample_block(const void *block, uint64_t bytes, struct mm_caller caller);

/* Call these two before the memory is released, since another thread may get it at once. */
void mm_forget_block(const void *block);
/* Returns whether the range was shared. */
bool mm_forget_mapping(const void *start, uint64_t bytes);

void mm_sample_mapping(const void *start, uint64_t bytes, bool is_shared, struct mm_caller caller);

#endif
