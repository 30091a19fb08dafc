/*
 * How much page cache a job needs, and whether it is starved: slow because its files do not fit in
 * the cache that its limit leaves.
 */
#ifndef MM_MEASURE_PAGE_CACHE_H
#define MM_MEASURE_PAGE_CACHE_H

#include "measure/peak.h"

/* I/O and RSS totals of a step's exited processes, as the kernel reports them to the parent. */
struct mm_process_totals {
	uint64_t read_bytes; /* by read() and similar calls: files, pipes and devices alike */
	uint64_t written_bytes;
	uint64_t fetched_bytes; /* read from storage, including through mmap */
	uint64_t dirtied_bytes; /* of files on storage */
	uint64_t discarded_bytes; /* of those, deleted before they were written out */
	uint64_t largest_resident_bytes; /* of any one process, with the files that it mapped */
};

/* Zero-initialize. Each size is the highest seen so far. */
struct mm_file_use {
	uint64_t cached_bytes; /* these three are charged to the job */
	uint64_t mapped_bytes;
	uint64_t locked_bytes;
	uint64_t filled_bytes; /* all that it has put in the cache, with what was reclaimed since */
	uint64_t resident_bytes; /* mapped by its processes, whichever cgroup is charged */
	struct mm_process_totals totals;
	uint64_t age_ms;
};

struct mm_file_need {
	uint64_t reused_bytes; /* mapped, re-read, or waiting for writeback */
	uint64_t unexplained_bytes; /* cache hits that neither reused_bytes nor copying explains */
};

void mm_file_use_add_sample(struct mm_file_use *use, const struct mm_sample *sample,
			    uint64_t job_age_ms);
void mm_file_use_add_step(struct mm_file_use *use, const struct mm_process_totals *totals);

struct mm_file_need mm_file_need_of(const struct mm_file_use *use, uint64_t peak_bytes);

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
