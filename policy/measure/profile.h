/* Which library and function hold a process's memory, and which of those profiles a job keeps. */
#ifndef MM_MEASURE_PROFILE_H
#define MM_MEASURE_PROFILE_H

#include "base/units.h"
#include "measure/command-name.h"

#define MM_MAX_ALLOCATIONS 12
#define MM_MAX_PROFILES 32
#define MM_CURRENT_PROFILES 4
/* Smaller processes get no profile. */
#define MM_LEAST_PROFILED_BYTES (16 * MM_MIB)

struct mm_allocation {
	char library[48]; /* as its users call it; for a program's own code, the program */
	char function[96]; /* empty if it is not known, or for several small ones together */
	char purpose[24]; /* "unreceived messages"; mostly empty */
	bool is_internal; /* to a well-known library, so the function means little to its user */
	bool is_filling; /* it grows into memory that it had allocated beforehand */
	uint64_t bytes; /* resident */
	uint64_t bytes_per_hour; /* 0 unless it is still growing */
};

/* One process at one moment. */
struct mm_profile {
	uint64_t pid;
	char command[MM_COMMAND_NAME_SIZE];
	char step[16];
	uint64_t rank; /* or MM_UNKNOWN */
	uint64_t elapsed_ms; /* since the job began on this node */
	uint64_t bytes; /* its anonymous and shared memory */
	uint64_t unexplained_bytes; /* of those */
	uint64_t top_bytes; /* the most in its earlier profiles; not stored */
	bool is_profiled; /* else it has no allocations */
	bool was_killed;
	bool is_at_peak; /* it ran at the job's peak */
	size_t count;
	struct mm_allocation allocations[MM_MAX_ALLOCATIONS]; /* largest first */
};

/* Those of one node. */
struct mm_profiles {
	bool are_wanted; /* a step had profile=heap; not stored */
	bool have_gap; /* the profiler failed, or ended with its monitor */
	struct mm_current_profiles {
		size_t count;
		struct mm_profile list[MM_CURRENT_PROFILES];
	} current; /* the largest processes, while the job runs */
	size_t count;
	/* Each process at its kill, or else at its largest. Killed ones first, then the peak's. */
	struct mm_profile list[MM_MAX_PROFILES];
};

/* When the list is full, its last one goes. */
void mm_profiles_keep(struct mm_profiles *profiles, const struct mm_profile *profile);

/* Whether `bytes` is as high as `top_bytes`, but for noise. */
bool mm_profile_is_top(uint64_t bytes, uint64_t top_bytes);

/* Make a profile from an untrusted source safe to use. */
void mm_profile_scrub(struct mm_profile *profile);

/* Add the size and the growth of another. */
void mm_allocation_add(struct mm_allocation *total, const struct mm_allocation *other);

/* Sort them, largest first. */
void mm_allocations_sort(struct mm_allocation *allocations, size_t count);

#endif
