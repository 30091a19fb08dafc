#include "sizing/series.h"

#include <math.h>
#include <stdlib.h>

#define MIN_RUNS_FOR_DRIFT 5
#define MIN_DRIFT_T_VALUE 4

static int ascending(const void *left, const void *right)
{
	double a = *(const double *)left;
	double b = *(const double *)right;

	return (a > b) - (a < b);
}

uint64_t mm_series_percentile_bytes(struct mm_series series, size_t percent)
{
	qsort(series.logs, series.count, sizeof(*series.logs), ascending);
	return (uint64_t)llround(
		fmin(exp(series.logs[(series.count * percent + 99) / 100 - 1]), MM_MAX_RUN_BYTES));
}

void mm_series_add(struct mm_series *series, uint64_t bytes)
{
	series->logs[series->count++] = log((double)mm_max(bytes, 1));
}

double mm_series_mean(const struct mm_series *series)
{
	double sum = 0;

	for (size_t i = 0; i < series->count; i++)
		sum += series->logs[i];
	return sum / (double)series->count;
}

double mm_series_stddev(const struct mm_series *series)
{
	double mean = mm_series_mean(series);
	double squares = 0;

	for (size_t i = 0; i < series->count; i++)
		squares += (series->logs[i] - mean) * (series->logs[i] - mean);
	return series->count > 1 ? sqrt(squares / (double)(series->count - 1)) : 0;
}

double mm_series_remove_drift(struct mm_series *series)
{
	struct mm_series moved = *series;
	double middle = (double)(series->count - 1) / 2;
	double spread = 0;
	double slope = 0;

	if (series->count < MIN_RUNS_FOR_DRIFT)
		return 0;
	for (size_t i = 0; i < series->count; i++) {
		spread += (middle - (double)i) * (middle - (double)i);
		slope += (middle - (double)i) * series->logs[i];
	}
	slope /= spread;
	for (size_t i = 0; i < series->count; i++)
		moved.logs[i] += slope * (double)(i + (slope > 0));
	if (fabs(slope) < 0.002 ||
	    fabs(slope) * sqrt(spread) < MIN_DRIFT_T_VALUE * mm_series_stddev(&moved))
		return 0;
	*series = moved;
	return exp(slope) - 1;
}
