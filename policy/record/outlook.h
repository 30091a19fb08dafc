/* What mem-model advise concludes from a set of runs. */
#ifndef MM_RECORD_OUTLOOK_H
#define MM_RECORD_OUTLOOK_H

#include "record/runs.h"

struct mm_outlook {
	struct mm_forecast forecast; /* per node; its counts and peaks cover all ended runs */
	/* The newest ended run; the advice uses its form and layout. */
	const struct mm_past_run *last;
	enum mm_form form;
	uint64_t unit_bytes; /* MM_UNKNOWN if it depends on a run with is_unbounded */
	const struct mm_past_run *set_by; /* the run whose advice was adopted, or NULL */
	struct mm_job_advice held; /* the reason, if mm_advice_is_held */
	uint64_t killed_bytes; /* if the last two runs were killed, the earlier one's request */
	size_t running;
};

/*
 * `runs` must be sorted, and at least one must have ended. With `covers_all`, and always for a
 * single job or array, the advice is enough for every run. Otherwise an array counts as one run.
 */
struct mm_outlook mm_outlook_of(const struct mm_runs *runs, bool covers_all);

#endif
