/* The peaks of a job's runs, as logarithms: noise and drift are proportional to size. */
#ifndef MM_SIZING_SERIES_H
#define MM_SIZING_SERIES_H

#include "sizing/run.h"

struct mm_series {
	double logs[MM_MAX_RUNS]; /* newest first */
	size_t count;
};

void mm_series_add(struct mm_series *series, uint64_t bytes);

/* These need a series that is not empty. */
uint64_t mm_series_percentile_bytes(struct mm_series series, size_t percent);
double mm_series_mean(const struct mm_series *series);
double mm_series_stddev(const struct mm_series *series);

/*
 * If the peaks follow a clear trend, remove it and return the change per run. A rising trend is
 * projected to the next run, a falling one only to the latest.
 */
double mm_series_remove_drift(struct mm_series *series);

#endif
