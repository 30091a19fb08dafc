/* The advice from a set of jobs: the rule of sizing/rule.h, and what their summaries said. */
#ifndef MM_SIZING_ADVICE_H
#define MM_SIZING_ADVICE_H

#include "sizing/past-jobs.h"
#include "sizing/rule.h"

struct mm_history_advice {
	enum mm_form form;
	uint64_t unit_bytes; /* MM_UNKNOWN if it depends on a job with is_unbounded */
	uint64_t bytes; /* these four are per node */
	uint64_t basis_bytes; /* what the margin is added to */
	uint64_t file_bytes; /* if files set the advice; else 0 */
	uint64_t killed_bytes; /* if the last two runs were killed, the earlier one's request */
	enum mm_pattern pattern;
	double drift_per_run;
	const struct mm_past_job *last; /* the newest that ended; the advice has its layout */
	const struct mm_past_job *set_by; /* the job whose advice was adopted, or NULL */
	struct mm_job_advice held; /* the reason, if mm_advice_is_held */
};

/*
 * `runs` must be sorted, and at least one must have ended. With `covers_all`, and always for a
 * single job or array, the advice is enough for every job. Otherwise an array counts as one run.
 */
struct mm_history_advice mm_advise_history(const struct mm_runs *runs, bool covers_all);

#endif
