/*
 * Detects steady growth, as opposed to a ramp that levels off, a sawtooth or a jump. It tests the
 * running maximum of need, which only steady growth raises at an even rate to the end.
 */
#ifndef MM_CORE_GROWTH_H
#define MM_CORE_GROWTH_H

#include "core/timeline.h"

enum mm_growth_trigger {
	MM_AT_WARNING_OR_KILL, /* looking for the cause of a warning or a kill */
	MM_AT_CLEAN_END, /* the job ended normally, so the thresholds are stricter */
};

struct mm_growth {
	struct mm_level from;
	struct mm_level to;
	double bytes_per_second;
};

bool mm_growth_find(const struct mm_timeline *timeline, enum mm_growth_trigger occasion,
		    struct mm_growth *growth);

/* A timeline of the latest rise only. One that spans days is too coarse to show minutes. */
struct mm_climb {
	struct mm_timeline timeline;
	uint64_t top_bytes;
	uint64_t rose_ms;
};

void mm_climb_add(struct mm_climb *climb, struct mm_level level);

#endif
