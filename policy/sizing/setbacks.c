#include "sizing/setbacks.h"

#include "sizing/series.h"

/* Java's heap is a quarter of the limit, and its largest array two thirds of that. */
#define MOST_REQUEST_PER_NEED 6
/* The fall of the peak over the fall of the request, in logarithms: 1 is exact proportion. */
#define MIN_ELASTICITY 0.5
#define MAX_ELASTICITY 1.5
/* A smaller fall, in standard deviations of the runs that were not lowered, may be noise. */
#define MIN_FALL_STDDEVS 2
#define MIN_FOLLOWING_PERCENT 75

static uint64_t need_bytes(const struct mm_run *run)
{
	return run->peak_bytes + run->file_bytes;
}

/*
 * A success with as little does not excuse the failure if it had other input, as another member of
 * the array has, or if nobody but `auto` chose to try that size.
 */
static bool is_witness(const struct mm_run *run, const struct mm_run *failure)
{
	return run->kind == MM_RUN_COMPLETE && run->request_bytes != MM_UNKNOWN &&
	       (run->request_bytes > failure->failed_bytes ||
		!(mm_runs_share_array(run, failure) || mm_run_was_lowered(run)));
}

/* A later run has worked with as little, or has a need that explains the failure. */
static bool is_superseded(const struct mm_run *runs, const struct mm_run *failure)
{
	for (const struct mm_run *run = runs; run < failure; run++)
		if (is_witness(run, failure) && (run->request_bytes <= failure->failed_bytes ||
						 need_bytes(run) >= failure->failed_bytes / 2 * 3))
			return true;
	return false;
}

/* The last run that worked, if memory may be what it had and the failure lacked; or NULL. */
static const struct mm_run *last_that_worked(const struct mm_run *runs, size_t count,
					     const struct mm_run *failure)
{
	const struct mm_run *run = runs;

	while (run < runs + count && !is_witness(run, failure))
		run++;
	if (run == runs + count || run->request_bytes <= failure->failed_bytes ||
	    failure->failed_bytes / MOST_REQUEST_PER_NEED > need_bytes(run) + MM_MIN_HEADROOM_BYTES)
		return NULL;
	return is_superseded(runs, failure) ? NULL : run;
}

struct mm_setback mm_setback_of(const struct mm_run *runs, size_t count, size_t *worked)
{
	struct mm_setback setback = { 0 };

	for (const struct mm_run *failure = runs; failure < runs + count; failure++) {
		const struct mm_run *run = failure->failed_bytes > setback.failed_bytes ?
						   last_that_worked(runs, count, failure) :
						   NULL;

		if (!run)
			continue;
		setback = (struct mm_setback){ failure->failed_bytes, run->request_bytes };
		if (worked)
			*worked = (size_t)(run - runs);
	}
	return setback;
}

uint64_t mm_earlier_kill_bytes(const struct mm_run *runs, size_t count)
{
	for (const struct mm_run *run = runs + 1; run < runs + count; run++) {
		if (run->array_task_id != runs->array_task_id || run->kind == MM_RUN_INCONCLUSIVE)
			continue;
		return run->kind == MM_RUN_KILLED && !mm_run_was_lowered(run) &&
				       run->request_bytes < mm_known_or(runs->request_bytes, 0) ?
			       run->request_bytes :
			       0;
	}
	return 0;
}

/* The last complete run counts, with its array and all since: the user may have fixed the size. */
const struct mm_run *mm_last_sizer(const struct mm_run *runs, size_t count)
{
	const struct mm_run *last = NULL;
	const struct mm_run *sizer = NULL;

	for (const struct mm_run *run = runs; run < runs + count; run++) {
		if (last && !mm_runs_share_array(last, run))
			continue;
		if (run->sizes_itself && (!sizer || sizer->kind != MM_RUN_COMPLETE))
			sizer = run;
		if (!last && run->kind == MM_RUN_COMPLETE)
			last = run;
	}
	return sizer;
}

/* The runs that lowered ones are compared with. */
struct baseline {
	uint64_t request_bytes;
	double mean;
	double stddev;
};

static bool counts(const struct mm_run *run, uint64_t typed_bytes)
{
	return run->kind == MM_RUN_COMPLETE && run->typed_bytes == typed_bytes;
}

/* The runs with the typed request or, if every run was resized, with the next higher one. */
static struct baseline baseline_of(const struct mm_run *runs, size_t count, uint64_t typed_bytes)
{
	struct baseline baseline = { .request_bytes = MM_UNKNOWN };
	struct mm_series peaks = { .count = 0 };

	for (const struct mm_run *run = runs; run < runs + count; run++) {
		if (!counts(run, typed_bytes) || run->request_bytes < typed_bytes)
			continue;
		if (run->request_bytes < baseline.request_bytes) {
			baseline.request_bytes = run->request_bytes;
			peaks.count = 0;
		}
		if (run->request_bytes == baseline.request_bytes && peaks.count < MM_MAX_RUNS)
			mm_series_add(&peaks, run->peak_bytes);
	}
	if (peaks.count > 0) {
		baseline.mean = mm_series_mean(&peaks);
		baseline.stddev = mm_series_stddev(&peaks);
	}
	return baseline;
}

static bool follows_request(const struct mm_run *run, const struct baseline *baseline)
{
	double peak_fall = baseline->mean - log((double)run->peak_bytes);
	double request_fall = log((double)baseline->request_bytes / (double)run->request_bytes);

	return peak_fall > MIN_FALL_STDDEVS * baseline->stddev &&
	       peak_fall >= MIN_ELASTICITY * request_fall &&
	       peak_fall <= MAX_ELASTICITY * request_fall;
}

static bool was_lowered(const struct mm_run *run, uint64_t typed_bytes)
{
	return counts(run, typed_bytes) && mm_run_was_lowered(run);
}

static bool most_follow(const struct mm_run *runs, size_t count, uint64_t typed_bytes,
			const struct baseline *baseline)
{
	size_t lowered = 0;
	size_t following = 0;

	for (size_t i = 0; i < count && lowered < MM_MAX_RUNS; i++) {
		if (!was_lowered(&runs[i], typed_bytes))
			continue;
		lowered++;
		following += follows_request(&runs[i], baseline);
	}
	return lowered > 0 && 100 * following >= MIN_FOLLOWING_PERCENT * lowered;
}

bool mm_peak_follows_request(const struct mm_run *runs, size_t count, uint64_t typed_bytes)
{
	struct baseline baseline = baseline_of(runs, count, typed_bytes);
	size_t latest = 0;

	if (baseline.request_bytes == MM_UNKNOWN ||
	    !most_follow(runs, count, typed_bytes, &baseline))
		return false;
	/* A need that rose after the lowered runs is growth, so compare with earlier runs too. */
	while (!was_lowered(&runs[latest], typed_bytes))
		latest++;
	baseline = baseline_of(runs + latest, count - latest, typed_bytes);
	return baseline.request_bytes == MM_UNKNOWN ||
	       most_follow(runs, count, typed_bytes, &baseline);
}
