/*
 * Telling steady growth from a ramp that levelled off, a sawtooth or a jump. The test is on the
 * highest need so far: only growth keeps raising that at an even rate, right to the end.
 */
#ifndef MM_CORE_GROWTH_H
#define MM_CORE_GROWTH_H

#include "core/timeline.h"

enum mm_occasion {
	MM_AT_TROUBLE, /* a warning or a kill wants explaining */
	MM_AT_CLEAN_END, /* nothing went wrong, so it takes more to call it growth */
};

struct mm_growth {
	struct mm_level from;
	struct mm_level to;
	double bytes_per_second;
};

bool mm_growth_find(const struct mm_timeline *timeline, enum mm_occasion occasion,
		    struct mm_growth *growth);

/* The latest climb alone: a timeline of days is too coarse to show one of minutes. */
struct mm_climb {
	struct mm_timeline timeline;
	uint64_t top_bytes;
	uint64_t rose_ms;
};

void mm_climb_add(struct mm_climb *climb, struct mm_level level);

#endif
