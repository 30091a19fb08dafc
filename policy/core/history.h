/* Predicts --mem for the next run from earlier runs. mem-model(1) has the rule. */
#ifndef MM_CORE_HISTORY_H
#define MM_CORE_HISTORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MM_MAX_RUNS 50
/*
 * Complete runs after which an older run's file use and floor are ignored. That is many, because a
 * run that finds its files cached does not show them.
 */
#define MM_RUNS_TO_FORGET_FILES 20

enum mm_run_kind {
	MM_RUN_COMPLETE,
	MM_RUN_KILLED,
	MM_RUN_STARVED,
	MM_RUN_INCONCLUSIVE, /* it failed, was cancelled, or was only partly measured */
	MM_RUN_KINDS,
};

struct mm_run {
	enum mm_run_kind kind;
	uint64_t peak_bytes;
	uint64_t floor_bytes; /* this run's own advice; 0 if the peak and files alone decided it */
	uint64_t file_bytes; /* file data that it mapped or re-read */
	uint64_t request_bytes; /* or MM_UNKNOWN */
};

enum mm_pattern { MM_TOO_FEW_RUNS, MM_STEADY, MM_DRIFTING, MM_SCATTERED };

struct mm_forecast {
	enum mm_pattern pattern;
	size_t counts[MM_RUN_KINDS];
	uint64_t lowest_bytes; /* these three cover complete runs; MM_UNKNOWN if there are none */
	uint64_t median_bytes;
	uint64_t highest_bytes;
	double drift_per_run; /* 0.03 for 3% up */
	bool stepped_up; /* the latest runs were higher, so basis_bytes comes from them */
	uint64_t basis_bytes; /* what the margin is added to */
	uint64_t advice_bytes;
	uint64_t file_bytes; /* if files set the advice; else 0 */
	const struct mm_run *raised_by; /* the run whose floor_bytes set the advice, or NULL */
};

/*
 * `runs` is newest first and not empty, with at most MM_MAX_RUNS complete runs and as many others.
 */
struct mm_forecast mm_forecast_from(const struct mm_run *runs, size_t count);

#endif
