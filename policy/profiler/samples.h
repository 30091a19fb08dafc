/* Reads a process's table. Any byte of it may be wrong, or change while it is read. */
#ifndef MM_PROFILER_SAMPLES_H
#define MM_PROFILER_SAMPLES_H

#include "measure/profile.h"

#define MM_MAX_OWNERS 1024

struct mm_block {
	uint64_t address;
	uint64_t bytes;
	uint64_t weight_bytes; /* of all the blocks that it stands for */
	size_t owner;
	bool is_shared;
};

/* Valid until the next call. The owners have only their names. */
struct mm_samples {
	struct mm_block *blocks;
	size_t count;
	const struct mm_allocation *owners;
	size_t owner_count;
};

/* False if the file is not a table. `pid` helps to find its modules' files. */
bool mm_samples_read(int fd, uint64_t pid, struct mm_samples *samples);

/* What the table's samples stand for. This is quick, since it names no owner. */
uint64_t mm_samples_allocated_bytes(int fd);

bool mm_is_same_owner(const struct mm_allocation *a, const struct mm_allocation *b);

#endif
