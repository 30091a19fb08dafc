/*
 * Tells a buffer that is being filled from a leak. Both raise the need evenly, but a buffer was
 * allocated beforehand, so the processes' untouched memory falls as fast as the need rises.
 */
#ifndef MM_MEASURE_BUFFERS_H
#define MM_MEASURE_BUFFERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MM_BUFFER_POINTS 128

/* The job at one scan of its processes. */
struct mm_buffer_point {
	uint64_t time_ms;
	uint64_t need_bytes;
	uint64_t untouched_bytes;
};

/* Start from zeros. Points thin out with age, so any period up to the present has enough. */
struct mm_buffers {
	size_t count;
	struct mm_buffer_point points[MM_BUFFER_POINTS];
};

/* A point that is no later than the last one is ignored. */
void mm_buffers_add(struct mm_buffers *buffers, struct mm_buffer_point point);

/* Whether the need's rise in that period went into buffers. False if too few scans show it. */
bool mm_buffers_explain_rise(const struct mm_buffers *buffers, uint64_t from_ms, uint64_t to_ms);

#endif
