#include "measure/buffers.h"

#include <string.h>

/* The share of the rise by which the fall of untouched memory may differ from it. */
#define TOLERANCE 0.25

/* The gap that dropping the point would leave, relative to its age. */
static double worth_of(const struct mm_buffer_point *point, uint64_t now_ms)
{
	return (double)(point[1].time_ms - point[-1].time_ms) / (double)(now_ms - point->time_ms);
}

static void thin_out(struct mm_buffers *buffers, uint64_t now_ms)
{
	struct mm_buffer_point *last = &buffers->points[--buffers->count];
	struct mm_buffer_point *least = &buffers->points[1];

	for (struct mm_buffer_point *point = least; point < last; point++)
		if (worth_of(point, now_ms) < worth_of(least, now_ms))
			least = point;
	memmove(least, least + 1, (size_t)(last - least) * sizeof(*least));
}

void mm_buffers_add(struct mm_buffers *buffers, struct mm_buffer_point point)
{
	if (buffers->count > 0 && point.time_ms <= buffers->points[buffers->count - 1].time_ms)
		return;
	if (buffers->count == MM_BUFFER_POINTS)
		thin_out(buffers, point.time_ms);
	buffers->points[buffers->count++] = point;
}

/* Compares two least-squares slopes, so that other commands may come and go meanwhile. */
bool mm_buffers_explain_rise(const struct mm_buffers *buffers, uint64_t from_ms, uint64_t to_ms)
{
	/* The buffer is allocated at the start, and threads may start at the end. */
	uint64_t margin_ms = (to_ms - from_ms) / 5;
	const struct mm_buffer_point *first = buffers->points;
	const struct mm_buffer_point *end = first + buffers->count;
	double mean_ms = 0;
	double rise = 0;
	double fall = 0;

	while (first < end && first->time_ms < from_ms + margin_ms)
		first++;
	while (first < end && end[-1].time_ms > to_ms - margin_ms)
		end--;
	for (const struct mm_buffer_point *point = first; point < end; point++)
		mean_ms += (double)point->time_ms / (double)(end - first);
	for (const struct mm_buffer_point *point = first; point < end; point++) {
		double weight = (double)point->time_ms - mean_ms;

		rise += weight * ((double)point->need_bytes - (double)first->need_bytes);
		fall += weight * ((double)first->untouched_bytes - (double)point->untouched_bytes);
	}
	/* A much larger fall is a process that ended, which says nothing about the rise. */
	return fall > (1 - TOLERANCE) * rise && fall < (1 + TOLERANCE) * rise;
}
