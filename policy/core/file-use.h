/* How much page cache a job needs to keep its speed. docs/internals.md says why. */
#ifndef MM_CORE_FILE_USE_H
#define MM_CORE_FILE_USE_H

#include "core/peak.h"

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

#endif
