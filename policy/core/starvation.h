/* Whether a job is slow because its files do not fit in the cache that its limit leaves. */
#ifndef MM_CORE_STARVATION_H
#define MM_CORE_STARVATION_H

#include "core/peak.h"

enum mm_starvation_verdict {
	MM_NOT_STARVED,
	/* The job waits for refaults, but an earlier job may have cached those pages. */
	MM_MAYBE_STARVED,
	MM_STARVED,
};

/* The large files that a job's processes have open or mapped. */
struct mm_held_files {
	uint64_t signature; /* the same for the same files */
	uint64_t bytes;
};

/* Zero-initialize. */
struct mm_starvation {
	enum mm_starvation_verdict verdict; /* only ever rises */
	bool is_slowed; /* by refaults, whichever job cached the pages first */
	bool has_scanned_files; /* `held` has been filled in */
	/* Refaults in excess of the job's own evictions: a lower bound on earlier jobs' pages. */
	uint64_t others_bytes;
	uint64_t files_bytes; /* the distinct file data that it has used */
	uint64_t cache_bytes; /* the page cache that it had for them */
	uint64_t reread_bytes;
	uint64_t rereading_ms;
	uint64_t stalled_ms; /* within rereading_ms; MM_UNKNOWN without PSI */
	struct mm_held_files held;
	uint64_t refaulted_before_held_bytes;
	uint64_t last_held_bytes;
	struct mm_sample last;
	uint64_t last_stalled_ms;
};

/* Whether the sample has enough refaults to be worth a reading of pressure. */
bool mm_starvation_is_possible(const struct mm_sample *sample);

/* Call on every sample: other jobs' refaults show best while the cache first fills. */
void mm_starvation_note_sample(struct mm_starvation *starvation, const struct mm_sample *sample);

/* Call about once a second. `stalled_ms` is the cgroup's total, or MM_UNKNOWN. */
void mm_starvation_add(struct mm_starvation *starvation, const struct mm_sample *sample,
		       uint64_t stalled_ms, uint64_t job_age_ms);

/* Call while is_slowed. Refaults of twice the size of the same held files prove re-reading. */
void mm_starvation_note_files(struct mm_starvation *starvation, struct mm_held_files held);

#endif
