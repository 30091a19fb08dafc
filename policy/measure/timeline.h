/* Need over time, in fixed memory. Downsampling keeps the higher point, so peaks survive. */
#ifndef MM_MEASURE_TIMELINE_H
#define MM_MEASURE_TIMELINE_H

#include "measure/peak.h"

#include <stddef.h>

#define MM_TIMELINE_POINTS 128

/* Need at one moment, by kind. */
struct mm_level {
	uint64_t time_ms; /* since the job began on this node */
	uint64_t private_bytes; /* with swap, and spikes of unknown kind */
	uint64_t shared_bytes; /* with locked files: both are charged to their first user */
	uint64_t kernel_bytes; /* with socket buffers */
};

/* Zero-initialize. Points are packed, since a node may have hundreds of ranks. */
struct mm_timeline {
	uint64_t slot_ms; /* each slot of this length keeps its highest point */
	size_t count;
	struct mm_packed_level {
		uint32_t time;
		uint32_t sizes[3];
	} points[MM_TIMELINE_POINTS];
};

struct mm_level mm_level_of(const struct mm_parts *parts, uint64_t time_ms);
uint64_t mm_level_bytes(struct mm_level level);

/* Times must not go back. */
void mm_timeline_add(struct mm_timeline *timeline, struct mm_level level);

/* Append a stored point as it is. Fails if the timeline is full or the time goes back. */
bool mm_timeline_restore(struct mm_timeline *timeline, struct mm_level level);

struct mm_level mm_timeline_at(const struct mm_timeline *timeline, size_t index);

/* The highest point; zeros if there is none. */
struct mm_level mm_timeline_top(const struct mm_timeline *timeline);

/* A timeline of the latest rise only. One that spans days is too coarse to show minutes. */
struct mm_climb {
	struct mm_timeline timeline;
	uint64_t top_bytes;
	uint64_t rose_ms;
};

void mm_climb_add(struct mm_climb *climb, struct mm_level level);

#endif
