/* Follows the libraries and functions of one process over time, and makes its profile. */
#ifndef MM_PROFILER_OWNERS_H
#define MM_PROFILER_OWNERS_H

#include "profiler/residency.h"

/* Start from zeros. */
struct mm_owners {
	struct mm_owner *list;
	size_t count;

	uint64_t unexplained_bytes; /* at the last probe */
	uint64_t first_ms; /* these two are the times of updates */
	uint64_t last_ms;
};

struct mm_heap_reading {
	const struct mm_allocation *names;
	const struct mm_residency *sizes;
	size_t count;
	bool has_probed; /* else what is resident is worked out from the last probe */
	bool is_stalled; /* as in struct mm_profiler_request */
	uint64_t gained_bytes; /* by the process during the probe, which may have missed them */
};

/* The profile has its `bytes` and `elapsed_ms`, and gets its allocations, which fit in `bytes`. */
void mm_owners_update(struct mm_owners *owners, const struct mm_heap_reading *reading,
		      struct mm_profile *profile);

void mm_owners_release(struct mm_owners *owners);

#endif
