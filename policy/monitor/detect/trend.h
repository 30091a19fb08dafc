/* What counts as steady growth in a timeline. */
#ifndef MM_MONITOR_DETECT_TREND_H
#define MM_MONITOR_DETECT_TREND_H

#include "measure/timeline.h"

enum mm_growth_trigger {
	MM_AT_WARNING_OR_KILL, /* looking for the cause of a warning or a kill */
	MM_AT_CLEAN_END, /* the job ended normally, so the thresholds are stricter */
};

struct mm_growth {
	struct mm_level from;
	struct mm_level to;
	double bytes_per_second;
};

/*
 * Detects steady growth, as opposed to a ramp that levels off, a sawtooth or a jump. It tests the
 * running maximum of need, which only steady growth raises at a fairly even rate until shortly
 * before the end.
 */
bool mm_growth_find(const struct mm_timeline *timeline, enum mm_growth_trigger trigger,
		    struct mm_growth *growth);

/* The same for a program that ended at that time. Its rise must still be long beside the whole. */
bool mm_growth_find_until(const struct mm_timeline *timeline, enum mm_growth_trigger trigger,
			  uint64_t until_ms, struct mm_growth *growth);

#endif
