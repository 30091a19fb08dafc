/* Whether an attempt earns another, and at what size. */
#ifndef MM_LIMITS_RETRY_H
#define MM_LIMITS_RETRY_H

#include "base/units.h"
#include "limits/retry-state.h"
#include "limits/spec.h"

#include <stddef.h>

/* The helper prints these numbers, so they never change. */
enum mm_limiter {
	MM_BY_RETRY_MAX = 0,
	MM_BY_SITE = 1,
	MM_BY_PARTITION = 2,
	MM_BY_QOS = 3,
	MM_BY_ASSOCIATION = 4,
	MM_BY_NODE = 5,
	MM_LIMITERS
};

/* How far `auto` may raise a job's request, and which limit says so. */
struct mm_headroom {
	uint64_t bytes; /* or MM_UNLIMITED */
	enum mm_limiter limiter;
};

/* The lowest of Slurm's limits of each kind. */
struct mm_slurm_limits {
	struct mm_headroom per_node, per_cpu, per_job;
	uint64_t over_time_seconds; /* OverTimeLimit; may be MM_UNLIMITED */
};

/* No count is 0. */
struct mm_layout {
	bool is_per_cpu; /* the form of its request */
	uint64_t nodes;
	uint64_t cpus; /* allocated, in all */
	uint64_t cpus_per_node; /* allocated on its largest node */
	uint64_t least_cpus_per_node; /* that it asked for; with more memory, Slurm may add some */
};

#define MM_MAX_PARTITION_CAPS 16

/* The site's retry-max, per node. Zero-initialize. */
struct mm_retry_caps {
	uint64_t bytes; /* 0 for none */
	struct {
		char name[64];
		uint64_t bytes; /* may be MM_UNLIMITED */
	} partitions[MM_MAX_PARTITION_CAPS];
	size_t count;
};

/* The lowest cap of the partitions in a list with commas, or MM_UNLIMITED. */
uint64_t mm_retry_cap_bytes(const struct mm_retry_caps *caps, const char *partitions);

/* The lowest cap of any partition. */
uint64_t mm_retry_lowest_cap_bytes(const struct mm_retry_caps *caps);

/* The most that `retry_max` and the site's cap allow, per node. `retry_max` may be unset. */
struct mm_headroom mm_headroom_by_settings(struct mm_size retry_max, uint64_t cap_bytes,
					   uint64_t typed_bytes, bool is_default);

/* In whole MiB and the job's own form. It is never less than the typed request. */
struct mm_headroom mm_headroom_of(const struct mm_retry_state *state, struct mm_size retry_max,
				  uint64_t cap_bytes, const struct mm_slurm_limits *limits,
				  const struct mm_layout *layout);

struct mm_attempt_end {
	enum mm_retry_cause kill; /* the worst in it so far; MM_CAUSE_MEMORY is the worst */
	enum mm_take_back taken_back;
	uint64_t peak_bytes; /* of the node that had that kill, or else of this one */
	bool is_stopped; /* by us, at a kill */
	bool failed; /* its script did */
	bool timed_out;
	bool was_short; /* of memory or cache, which may have slowed it */
};

enum mm_retry_cause mm_worse_kill(enum mm_retry_cause a, enum mm_retry_cause b);

/*
 * Whether a kill stops an attempt that has `bytes` and that Slurm can requeue. Its script must not
 * go on to mark the work as done, or to delete its input. `headroom_bytes` is the most that it may
 * get.
 */
bool mm_retry_stops_at_kill(const struct mm_spec *spec, const struct mm_retry_state *state,
			    uint64_t bytes, uint64_t headroom_bytes);

/* `bytes` is what the attempt had. */
enum mm_retry_cause mm_retry_cause_of(struct mm_attempt_end end, const struct mm_retry_state *state,
				      uint64_t bytes);

/*
 * Fails, and says why, if the job has had its retries or cannot grow. A job that was killed at the
 * limit of its loan grows from there.
 */
int mm_retry_plan(struct mm_retry_state *state, uint64_t bytes, enum mm_retry_cause cause,
		  uint64_t most_retries, struct mm_headroom headroom, struct mm_error *error);

/* The request after a kill at `bytes`, before any cap. `retry` counts from 1. */
uint64_t mm_retry_after_kill_bytes(uint64_t bytes, uint64_t typed_bytes, uint64_t retry);

enum mm_skipping { MM_SKIPPED_NOTHING, MM_MAY_HAVE_SKIPPED, MM_SKIPPED_WORK };

/* A rerun that does the same work needs at least what the retried attempt had reached. */
enum mm_skipping mm_retry_skipping(uint64_t peak_bytes, uint64_t killed_bytes);

#endif
