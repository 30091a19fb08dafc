/* The --mem for the next run, from earlier ones. docs/advice.md has the rule and its trial. */
#ifndef MM_CORE_HISTORY_H
#define MM_CORE_HISTORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MM_MAX_RUNS 50

enum mm_run_kind {
	MM_RUN_COMPLETE,
	MM_RUN_KILLED,
	MM_RUN_STARVED,
	MM_RUN_INCONCLUSIVE, /* it failed, was cancelled, or was seen only in part */
	MM_RUN_KINDS,
};

struct mm_run {
	enum mm_run_kind kind;
	uint64_t peak_bytes;
	uint64_t floor_bytes; /* what it alone says to ask for, unless its peak and files say all */
	uint64_t file_bytes; /* that it mapped or read again */
	uint64_t request_bytes; /* or MM_UNKNOWN */
};

enum mm_pattern { MM_THIN, MM_STEADY, MM_DRIFTING, MM_SCATTERED };

struct mm_forecast {
	enum mm_pattern pattern;
	size_t counts[MM_RUN_KINDS];
	uint64_t lowest_bytes; /* these three are of the whole runs; MM_UNKNOWN if there is none */
	uint64_t median_bytes;
	uint64_t highest_bytes;
	double drift_per_run; /* 0.03 for 3% up */
	bool stepped_up; /* the basis is that of the latest runs, which were higher */
	uint64_t basis_bytes; /* what the margin is added to */
	uint64_t advice_bytes;
	uint64_t file_bytes; /* if files set the advice; else 0 */
	const struct mm_run *raised_by; /* the run whose floor it is, or NULL */
};

/* Newest first; at least one, and MM_MAX_RUNS at most of the whole runs and of the others. */
struct mm_forecast mm_forecast_from(const struct mm_run *runs, size_t count);

#endif
