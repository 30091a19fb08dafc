/* Whether a job is slow because its files do not fit in the cache that its limit leaves. */
#ifndef MM_CORE_STARVATION_H
#define MM_CORE_STARVATION_H

#include "core/peak.h"

enum mm_starvation_verdict {
	MM_FED,
	/* It waits for pages that were evicted, but perhaps from an earlier job's cache. */
	MM_MAYBE_STARVED,
	MM_STARVED,
};

/* The large files that a job's processes have open or mapped. */
struct mm_held_files {
	uint64_t signature; /* the same for the same files */
	uint64_t bytes;
};

/* Start from zeros. */
struct mm_starvation {
	enum mm_starvation_verdict verdict; /* never goes back */
	bool is_slowed; /* by refaults, whoever had the pages before */
	bool has_looked; /* for the files that it holds */
	/* Refaults beyond its own evictions: an earlier job's, at the least. */
	uint64_t others_bytes;
	uint64_t files_bytes; /* the distinct file data that it has used */
	uint64_t cache_bytes; /* the room that it had for them */
	uint64_t reread_bytes;
	uint64_t rereading_ms;
	uint64_t stalled_ms; /* of that time; MM_UNKNOWN on a kernel without pressure figures */
	struct mm_held_files held;
	uint64_t refaulted_before_held_bytes;
	struct mm_sample last;
	uint64_t last_stalled_ms;
};

/* Whether the sample has enough refaults to be worth a reading of pressure. */
bool mm_starvation_is_possible(const struct mm_sample *sample);

/* As often as may be: what it looks for shows best while the cache first fills. */
void mm_starvation_note_sample(struct mm_starvation *starvation, const struct mm_sample *sample);

/* About once a second. `stalled_ms` is the cgroup's total, or MM_UNKNOWN. */
void mm_starvation_add(struct mm_starvation *starvation, const struct mm_sample *sample,
		       uint64_t stalled_ms, uint64_t job_age_ms);

/* For a slowed job. If it re-reads twice what the same files hold, it has been round them. */
void mm_starvation_note_files(struct mm_starvation *starvation, struct mm_held_files held);

#endif
