/* The size for an array's queued members. Sizes are per node or per CPU, as they ask. */
#ifndef MM_CORE_MEMBER_SIZE_H
#define MM_CORE_MEMBER_SIZE_H

#include <stdbool.h>
#include <stdint.h>

#define MM_MEMBERS_BEFORE_SIZING 3

struct mm_member_facts {
	uint64_t typed_bytes;
	uint64_t floor_bytes; /* the typed request, if they may not be lowered */
	uint64_t running_peak_bytes; /* the highest so far of any running member */
	uint64_t proven_bytes; /* the most that Slurm has started a member with, within our caps */
};

/* `history_bytes` may be MM_UNKNOWN. Returns `current_bytes` if a change is not worth a call. */
uint64_t mm_member_size_bytes(const struct mm_member_facts *facts, uint64_t history_bytes,
			      uint64_t current_bytes);

#endif
