/*
 * The one rule that turns a history into a size, for `auto` and for `advise`. Sizes are per node.
 * The margin for a single job, as in its summary's "next time", is in limits/advice.c.
 */
#ifndef MM_SIZING_RULE_H
#define MM_SIZING_RULE_H

#include "limits/retry-state.h"
#include "sizing/run.h"

/* All that differs between the rule's two users. */
struct mm_margin {
	double least_factor; /* over the 90th percentile of steady runs; 0 to ignore that */
	bool has_retry; /* a job that gets too little is rerun with more */
};

extern const struct mm_margin mm_advice_margin;

enum mm_pattern { MM_TOO_FEW_RUNS, MM_STEADY, MM_DRIFTING, MM_SCATTERED };

struct mm_estimate {
	uint64_t basis_bytes; /* the most that a usual run needs */
	uint64_t bytes; /* with the margin */
	uint64_t floor_bytes; /* the highest floor, or room for files, of a recent run */
	const struct mm_run *floor_run; /* that run, or NULL */
	bool floor_is_for_files;
	enum mm_pattern pattern;
	double drift_per_run; /* 0.03 for 3% up */
	size_t run_count; /* how many complete runs it rests on */
	bool may_lower; /* a complete run typed at least as much as the job */
	bool outgrew_typed; /* the basis is above the typed request, and so was a real run */
};

/* For the next run, with that typed request; give 0 to ignore what was typed. */
struct mm_estimate mm_estimate_from(const struct mm_run *runs, size_t count, uint64_t typed_bytes,
				    const struct mm_margin *margin);

/* What `auto` makes of the estimate. */
struct mm_auto_size {
	uint64_t bytes; /* whole MiB; MM_UNKNOWN to keep the typed request */
	uint64_t warn_share; /* as in struct mm_retry_state; of the typed request, if kept */
	uint64_t basis_bytes;
	size_t run_count;
	enum mm_obstacle obstacle; /* why the typed request is kept */
};

struct mm_auto_size mm_auto_size_from(const struct mm_run *runs, size_t count,
				      uint64_t typed_bytes);

/* Whether the two differ by under a tenth of the first. No request is changed by so little. */
bool mm_is_small_change(uint64_t from_bytes, uint64_t to_bytes);

#endif
