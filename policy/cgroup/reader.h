/* Reading one cgroup, through descriptors that stay open. Calls fail once it has been removed. */
#ifndef MM_CGROUP_READER_H
#define MM_CGROUP_READER_H

#include "core/limits.h"
#include "core/peak.h"

struct mm_gauge;

/* Counts for the cgroup and all below it. */
struct mm_events {
	uint64_t high;
	uint64_t max;
	uint64_t oom;
	uint64_t oom_kills;
	uint64_t group_kills;
};

struct mm_gauge *mm_gauge_create(const char *path, struct mm_error *error);
void mm_gauge_destroy(struct mm_gauge *gauge);

/* Fill in all of the sample but limit_hits. */
int mm_gauge_sample(struct mm_gauge *gauge, struct mm_sample *sample);

int mm_gauge_events(struct mm_gauge *gauge, struct mm_events *events);

/* The same with no descriptor kept; for the cgroup alone if `own`. Zeros if it is gone. */
struct mm_events mm_gauge_count(const struct mm_gauge *gauge, bool own);

/* How long some task has waited for memory or, if longer, for I/O; MM_UNKNOWN without PSI. */
uint64_t mm_gauge_stalled_ms(const struct mm_gauge *gauge);

/* After mm_gauge_events, polls POLLPRI when a count has changed. */
int mm_gauge_events_fd(const struct mm_gauge *gauge);

int mm_gauge_limits(const struct mm_gauge *gauge, struct mm_limits *limits);
bool mm_gauge_has_processes(const struct mm_gauge *gauge);

/* 0 if the kernel counts no swap. */
uint64_t mm_gauge_swap_limit(const struct mm_gauge *gauge);
bool mm_gauge_can_swap(const struct mm_gauge *gauge);

/* How far this node's counters may lag behind the truth. */
uint64_t mm_gauge_slack_bytes(void);

/* How much CPUs may have charged ahead. 0 where huge pages, also on no list, would pass for that.
 */
uint64_t mm_gauge_most_precharged_bytes(const struct mm_gauge *gauge);

#endif
