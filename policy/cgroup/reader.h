/*
 * Reading one cgroup's memory. A reader keeps its descriptors open, and its calls fail once the
 * cgroup has been removed.
 */
#ifndef MM_CGROUP_READER_H
#define MM_CGROUP_READER_H

#include "limits/limits.h"
#include "measure/peak.h"

#include <stdint.h>

/* From memory.stat, fill in the sample's items and its totals of faults and reclaim. */
void mm_stat_parse(const char *text, uint64_t swap_current_bytes, uint64_t page_bytes,
		   struct mm_sample *sample);

/* The same from the files of that cgroup, for a caller that keeps none open. */
int mm_stat_read(const char *cgroup, struct mm_sample *sample);

/* What a job holds of its node's memory. */
struct mm_cgroup_use {
	uint64_t need_bytes; /* without swap */
	uint64_t shared_bytes; /* of that */
	uint64_t cache_bytes; /* of files */
	uint64_t dirty_bytes; /* of that, what cannot be trimmed until it is written */
	uint64_t used_cache_bytes; /* what the kernel calls available, and the job may depend on */
	uint64_t mapped_bytes; /* of files and shared memory */
};

int mm_cgroup_use_read(const char *cgroup, struct mm_cgroup_use *use);

/* Its page cache that is inactive, clean and unmapped. */
uint64_t mm_cgroup_idle_cache_bytes(const char *cgroup);

struct mm_reader;

/* Counts for the cgroup and all below it. */
struct mm_events {
	uint64_t high;
	uint64_t max;
	uint64_t oom;
	uint64_t oom_kills;
	uint64_t group_kills;
};

struct mm_reader *mm_reader_create(const char *path, struct mm_error *error);
void mm_reader_destroy(struct mm_reader *reader);

/* Fill in every field of the sample except limit_hits. */
int mm_reader_sample(struct mm_reader *reader, struct mm_sample *sample);

int mm_reader_events(struct mm_reader *reader, struct mm_events *events);

/*
 * Like mm_reader_events, but keeps no descriptor. `own` reads memory.events.local. Returns zeros if
 * the cgroup is gone.
 */
struct mm_events mm_reader_count(const struct mm_reader *reader, bool own);

/* How long some task has waited for memory or, if longer, for I/O; MM_UNKNOWN without PSI. */
uint64_t mm_reader_stalled_ms(const struct mm_reader *reader);

/* After mm_reader_events, polls POLLPRI when a count has changed. */
int mm_reader_events_fd(const struct mm_reader *reader);

int mm_reader_limits(const struct mm_reader *reader, struct mm_limits *limits);
bool mm_reader_has_processes(const struct mm_reader *reader);

/* 0 if the kernel counts no swap. */
uint64_t mm_reader_swap_limit(const struct mm_reader *reader);
bool mm_reader_can_swap(const struct mm_reader *reader);

/* How much more it can swap out. */
uint64_t mm_reader_free_swap_bytes(const struct mm_reader *reader);

/* How far this node's counters may lag behind the truth. */
uint64_t mm_reader_slack_bytes(void);

/*
 * Upper bound on the per-CPU charge stock. 0 if hugetlb pages are charged but missing from
 * memory.stat, since they would be mistaken for it.
 */
uint64_t mm_reader_max_precharged_bytes(const struct mm_reader *reader);

/*
 * Force the kernel to update memory.stat, in every cgroup under the parent of the caller's own.
 *
 * A read flushes the counters only after 64 updates per CPU are pending. In newer kernels (seen on
 * 7.2), an update that races with a flush can stop a cgroup from propagating its pending count. Its
 * ancestors' memory.stat is then stale until the periodic flush, up to 2 s later. No file forces a
 * flush, so we cause updates ourselves and read the common ancestor of us and the job.
 */
void mm_cgroup_flush_stats(void);

/* The minimum time between flushes. It grows with the CPU count, as their cost does. */
uint64_t mm_cgroup_flush_gap_ms(void);

#endif
