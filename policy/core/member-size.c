#include "core/member-size.h"

#include "core/sizing.h"

uint64_t mm_member_size_bytes(const struct mm_member_facts *facts, uint64_t history_bytes,
			      uint64_t current_bytes)
{
	uint64_t typed_bytes = facts->typed_bytes;
	uint64_t peak_bytes = facts->running_peak_bytes;
	uint64_t least_bytes = mm_max(peak_bytes, mm_min(facts->floor_bytes, typed_bytes));
	uint64_t most_bytes =
		mm_max(facts->proven_bytes, mm_max(typed_bytes, current_bytes)) / MM_MIB * MM_MIB;
	uint64_t bytes = mm_max(mm_known_or(history_bytes, typed_bytes), least_bytes);

	/* A running member may still grow, but that is no reason to pass the request. */
	bytes = mm_max(bytes, mm_min(peak_bytes + peak_bytes / 10, typed_bytes));
	bytes = mm_min(mm_divide_up(bytes, MM_MIB) * MM_MIB, most_bytes);
	return current_bytes >= least_bytes && mm_is_small_change(current_bytes, bytes) ?
		       current_bytes :
		       bytes;
}
