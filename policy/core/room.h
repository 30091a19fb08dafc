/* How far `auto` may raise a job's request, and which limit says so. */
#ifndef MM_CORE_ROOM_H
#define MM_CORE_ROOM_H

#include "core/auto-note.h"
#include "core/size.h"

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

struct mm_room {
	uint64_t bytes; /* or MM_UNLIMITED */
	enum mm_limiter limiter;
};

/* The lowest of Slurm's limits of each kind. */
struct mm_slurm_limits {
	struct mm_room per_node, per_cpu, per_job;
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

/* The most that `retry_max` and the site's cap allow, per node. `retry_max` may be unset. */
struct mm_room mm_room_by_settings(struct mm_size retry_max, uint64_t cap_bytes,
				   uint64_t typed_bytes, bool is_default);

/* In whole MiB and the job's own form. It is never less than the typed request. */
struct mm_room mm_room_of(const struct mm_note *note, struct mm_size retry_max, uint64_t cap_bytes,
			  const struct mm_slurm_limits *limits, const struct mm_layout *layout);

#endif
