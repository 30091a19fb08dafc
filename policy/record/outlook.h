/* What mem-model advise concludes from a set of runs. */
#ifndef MM_RECORD_OUTLOOK_H
#define MM_RECORD_OUTLOOK_H

#include "record/runs.h"

struct mm_outlook {
	struct mm_forecast forecast; /* for a node; its counts and peaks are of all that ended */
	const struct mm_past_run *last; /* the newest that ended, whose form and shape it is for */
	enum mm_form form;
	uint64_t unit_bytes; /* MM_UNKNOWN if it would rest on a run that is unbounded */
	const struct mm_past_run *set_by; /* the run whose own advice it is, or NULL */
	size_t running;
};

/*
 * The runs are settled, and one has ended. With `covers_all`, the figure is enough for each of
 * them; so it is anyway for a single job or array. Otherwise an array counts as one run.
 */
struct mm_outlook mm_outlook_of(const struct mm_runs *runs, bool covers_all);

#endif
