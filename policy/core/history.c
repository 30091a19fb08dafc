#include "core/history.h"

#include "core/advice.h"
#include "core/peak.h"
#include "core/series.h"
#include "core/spec.h"

#include <math.h>

#define MIN_RUNS 3
/* The smallest margin that keeps a typical run below the 90% warning. */
#define STEADY_MARGIN 1.12
#define WIDE_MARGIN 1.15
/* Complete runs after which an older kill is ignored. */
#define RUNS_TO_FORGET_KILL 3

static uint64_t with_margin(uint64_t bytes, double margin)
{
	uint64_t wanted = mm_max((uint64_t)((double)bytes * margin), bytes + MM_MIN_HEADROOM_BYTES);
	uint64_t step = wanted > 10000 * MM_MIB ? 100 * MM_MIB : 10 * MM_MIB;

	return wanted <= MM_FLOOR_BYTES ? MM_FLOOR_BYTES : (wanted + step - 1) / step * step;
}

static void project(struct mm_series all, struct mm_forecast *forecast)
{
	struct mm_series recent = all;
	double margin = WIDE_MARGIN;

	recent.count = mm_min(all.count, MM_RECENT_RUNS);
	if (forecast->counts[MM_RUN_COMPLETE] < MIN_RUNS) {
		/* The same figure as the summary of that run gave. */
		forecast->basis_bytes = mm_series_percentile_bytes(all, 100);
		forecast->advice_bytes = mm_advise_for_peak_bytes(forecast->basis_bytes);
		return;
	}
	forecast->drift_per_run = mm_series_remove_drift(&recent);
	forecast->pattern = forecast->drift_per_run != 0 ? MM_DRIFTING : MM_STEADY;
	forecast->basis_bytes = mm_series_percentile_bytes(recent, 90);
	if (mm_series_stddev(&recent) > MM_MAX_STEADY_STDDEV) {
		forecast->pattern = MM_SCATTERED;
		forecast->drift_per_run = 0;
		forecast->basis_bytes = mm_series_percentile_bytes(all, 90);
		/* If the last two runs both exceed it, treat that as a lasting increase. */
		forecast->stepped_up =
			fmin(all.logs[0], all.logs[1]) > log((double)forecast->basis_bytes + 1);
		if (forecast->stepped_up)
			forecast->basis_bytes = (uint64_t)exp(fmax(all.logs[0], all.logs[1]));
	} else {
		forecast->stepped_up = exp(recent.logs[0]) > (double)forecast->basis_bytes + 1;
		if (forecast->stepped_up)
			forecast->basis_bytes = (uint64_t)exp(recent.logs[0]);
		margin = fmax(STEADY_MARGIN, exp(2 * mm_series_stddev(&recent)));
	}
	forecast->advice_bytes = with_margin(forecast->basis_bytes, margin);
}

/* Whether later complete runs make this run's advice obsolete. */
static bool is_outdated(const struct mm_run *run, size_t complete_since, uint64_t highest_since,
			uint64_t highest_bytes)
{
	if (run->kind == MM_RUN_STARVED || run->kind == MM_RUN_COMPLETE)
		return complete_since >= MM_RUNS_TO_FORGET_FILES;
	/* An inconclusive run matters only if it peaked above every complete run. */
	if (run->kind == MM_RUN_INCONCLUSIVE && highest_bytes != MM_UNKNOWN &&
	    run->peak_bytes <= highest_bytes + mm_peak_tolerance_bytes(highest_bytes))
		return true;
	return complete_since >= RUNS_TO_FORGET_KILL ||
	       (complete_since > 0 && highest_since >= run->peak_bytes);
}

static void apply_floors(const struct mm_run *runs, size_t count, struct mm_forecast *forecast)
{
	uint64_t highest_since = 0;
	size_t complete_since = 0;

	for (const struct mm_run *run = runs; run < runs + count; run++) {
		if (run->floor_bytes >= forecast->advice_bytes &&
		    !is_outdated(run, complete_since, highest_since, forecast->highest_bytes)) {
			forecast->advice_bytes = run->floor_bytes;
			forecast->basis_bytes = run->peak_bytes;
			forecast->file_bytes = 0;
			forecast->raised_by = run;
		}
		if (run->kind == MM_RUN_COMPLETE) {
			complete_since++;
			highest_since = mm_max(highest_since, run->peak_bytes);
		}
	}
}

/* A run that found its files cached by an earlier one may not have shown them. */
static void add_files(const struct mm_run *runs, size_t count, struct mm_forecast *forecast)
{
	uint64_t request_bytes = 0;
	size_t complete_since = 0;

	for (const struct mm_run *run = runs;
	     run < runs + count && complete_since < MM_RUNS_TO_FORGET_FILES; run++) {
		uint64_t bytes;

		request_bytes = mm_max(request_bytes, run->request_bytes);
		bytes = mm_advise_for_files_bytes(forecast->basis_bytes, run->file_bytes,
						  request_bytes);
		if (run->file_bytes > MM_MIN_HEADROOM_BYTES / 2 && bytes > forecast->advice_bytes) {
			forecast->advice_bytes = bytes;
			forecast->file_bytes = run->file_bytes;
		}
		complete_since += run->kind == MM_RUN_COMPLETE;
	}
}

struct mm_forecast mm_forecast_from(const struct mm_run *runs, size_t count)
{
	struct mm_forecast forecast = { .lowest_bytes = MM_UNKNOWN,
					.median_bytes = MM_UNKNOWN,
					.highest_bytes = MM_UNKNOWN };
	struct mm_forecast by_complete;
	struct mm_series complete = { .count = 0 };
	struct mm_series all = { .count = 0 };

	for (size_t i = 0; i < count; i++) {
		forecast.counts[runs[i].kind]++;
		if (runs[i].kind == MM_RUN_COMPLETE)
			mm_series_add(&complete, runs[i].peak_bytes);
	}
	if (complete.count > 0) {
		forecast.lowest_bytes = mm_series_percentile_bytes(complete, 1);
		forecast.median_bytes = mm_series_percentile_bytes(complete, 50);
		forecast.highest_bytes = mm_series_percentile_bytes(complete, 100);
	}
	/* Other runs' peaks are lower bounds: use them only if no complete run is higher. */
	for (size_t i = 0; i < count; i++)
		if (runs[i].kind == MM_RUN_COMPLETE ||
		    runs[i].peak_bytes >= mm_known_or(forecast.highest_bytes, 0))
			mm_series_add(&all, runs[i].peak_bytes);
	by_complete = forecast;
	project(all, &forecast);
	if (complete.count > 0 && complete.count < all.count)
		project(complete, &by_complete);
	if (by_complete.advice_bytes > forecast.advice_bytes)
		forecast = by_complete;
	add_files(runs, count, &forecast);
	apply_floors(runs, count, &forecast);
	return forecast;
}
