/* How much of what each owner has allocated is in memory, from /proc/PID/pagemap. */
#ifndef MM_PROFILER_RESIDENCY_H
#define MM_PROFILER_RESIDENCY_H

#include "profiler/samples.h"

struct mm_residency {
	uint64_t small_bytes; /* in blocks so small that malloc itself touches their pages */
	uint64_t large_bytes;
	uint64_t resident_bytes; /* of the large blocks; swap counts too */
	uint64_t doubtful_bytes; /* of those: shared with a fork, or the kernel's page of zeros */
};

/*
 * Sets one entry for each of the samples' owners, and reorders the blocks. Returns false, with no
 * resident bytes, if `pagemap_fd` cannot be read. `process_bytes` sets the precision. Unless
 * the process is a fork or has one, a page that is not its alone must be the page of zeros.
 */
bool mm_residency_measure(struct mm_samples *samples, int pagemap_fd, uint64_t process_bytes,
			  bool has_forks, struct mm_residency *owners);

#endif
