#include "core/sizing.h"

#include "core/advice.h"
#include "core/peak.h"
#include "core/self-sizing.h"
#include "core/series.h"
#include "core/spec.h"

#include <math.h>

/* What a kill costs, in runs of average size. */
#define KILL_PRICE 8
#define HALF_LIFE_RUNS 30
/* The margin after one run. It falls with the square root of their number. */
#define FIRST_MARGIN 0.3
/* Fewer runs than this cannot show that one of them is an outlier. */
#define MIN_RUNS_FOR_QUANTILE 3
/* The margin for a trend, and the most for noise. */
#define WIDE_MARGIN 0.1
/* The room above the mean of a steady history. */
#define NOISE_STDDEVS 4
/* A smaller saving is not worth a kill, and would hide a program that sizes itself. */
#define MIN_SAVING_PERCENT 10
/* A job is lowered only if that saving leaves it this margin. */
#define MIN_ROOM_PERCENT 15
/* The retry from which a lowered job has its typed request back. */
#define RETRY_AT_TYPED 2
#define MAX_BYTES (UINT64_C(1) << 60)

/* Runs that a figure is computed from, newest first. */
struct window {
	struct mm_series needs;
	double seconds[MM_MAX_RUNS];
	size_t complete_count;
	bool outgrew_typed;
};

struct estimate {
	uint64_t basis_bytes; /* the most that a usual run needs */
	uint64_t bytes;
	size_t run_count;
	bool outgrew_typed; /* the basis is above the typed request, and so was a real run */
};

/* Which runs a window takes. */
struct filter {
	struct mm_shape shape;
	bool any_typed; /* also complete runs that typed less */
	uint64_t min_bound_bytes; /* unfinished runs count only above this */
};

static uint64_t to_bytes(double bytes)
{
	return (uint64_t)llround(fmin(bytes, (double)MAX_BYTES));
}

static bool is_comparable(const struct mm_sizing_run *past, struct mm_shape shape)
{
	return past->shape.cpus == shape.cpus && past->shape.tasks == shape.tasks;
}

/* Whether this run may take a job below its typed request. */
static bool is_evidence(const struct mm_sizing_run *past, struct mm_shape shape)
{
	uint64_t typed_bytes = past->shape.typed_bytes;

	return past->run.kind == MM_RUN_COMPLETE && is_comparable(past, shape) &&
	       (typed_bytes == shape.typed_bytes ||
		mm_known_or(typed_bytes, 0) > shape.typed_bytes);
}

/* A killed run needed more than it reached, by an unknown amount. */
static uint64_t need_bytes(const struct mm_run *run)
{
	uint64_t bytes = mm_min(run->peak_bytes, MAX_BYTES);

	return run->kind == MM_RUN_KILLED ? mm_advise_after_kill_bytes(bytes) : bytes;
}

static bool outgrew(const struct mm_run *run, uint64_t typed_bytes)
{
	/* The peak of a killed run may read a little under its limit. */
	if (run->kind == MM_RUN_KILLED && run->request_bytes >= typed_bytes)
		return run->peak_bytes + mm_peak_tolerance_bytes(run->peak_bytes) > typed_bytes;
	return run->peak_bytes > typed_bytes;
}

static bool passes(const struct mm_sizing_run *past, const struct filter *filter)
{
	if (!is_comparable(past, filter->shape) || past->run.peak_bytes == MM_UNKNOWN)
		return false;
	if (past->run.kind != MM_RUN_COMPLETE)
		return need_bytes(&past->run) > filter->min_bound_bytes;
	return filter->any_typed || is_evidence(past, filter->shape);
}

static struct window window_of(const struct mm_sizing_run *runs, size_t count, struct filter filter)
{
	struct window window = { .complete_count = 0 };
	bool is_complete[MM_MAX_RUNS] = { false };
	double complete_seconds = 0;

	for (size_t i = 0; i < count && window.needs.count < MM_MAX_RUNS; i++) {
		size_t age = window.needs.count;

		if (!passes(&runs[i], &filter))
			continue;
		mm_series_add(&window.needs, need_bytes(&runs[i].run));
		window.seconds[age] = (double)mm_max(mm_known_or(runs[i].seconds, 0), 1);
		window.outgrew_typed |= outgrew(&runs[i].run, filter.shape.typed_bytes);
		is_complete[age] = runs[i].run.kind == MM_RUN_COMPLETE;
		window.complete_count += is_complete[age];
		complete_seconds += is_complete[age] ? window.seconds[age] : 0;
	}
	/* An unfinished run's time was cut short, so it weighs as much as an average one. */
	for (size_t age = 0; age < window.needs.count && window.complete_count > 0; age++)
		if (!is_complete[age])
			window.seconds[age] = complete_seconds / (double)window.complete_count;
	return window;
}

/* The need at which the memory reserved plus the expected cost of kills is least. */
static uint64_t priced_quantile_bytes(const struct mm_series *needs, const double *seconds)
{
	double weights[MM_MAX_RUNS];
	double total = 0;
	double mean = 0;
	double least_cost = INFINITY;
	double best = 0;

	if (needs->count < MIN_RUNS_FOR_QUANTILE)
		return mm_series_percentile_bytes(*needs, 100);
	for (size_t age = 0; age < needs->count; age++) {
		weights[age] = sqrt(seconds[age]) * exp2(-(double)age / HALF_LIFE_RUNS);
		total += weights[age];
		mean += weights[age] * exp(needs->logs[age]);
	}
	mean /= total;
	for (size_t i = 0; i < needs->count; i++) {
		double killed = 0;
		double cost;

		for (size_t age = 0; age < needs->count; age++)
			killed += needs->logs[age] > needs->logs[i] ? weights[age] : 0;
		cost = exp(needs->logs[i]) + KILL_PRICE * mean * killed / total;
		if (cost < least_cost) {
			least_cost = cost;
			best = exp(needs->logs[i]);
		}
	}
	return to_bytes(best);
}

/* The margin that a steady history needs for its noise; negative if the basis covers that. */
static double noise_margin(const struct mm_series *needs, uint64_t basis_bytes)
{
	double top = exp(mm_series_mean(needs) + NOISE_STDDEVS * mm_series_stddev(needs));

	return fmin(top / (double)basis_bytes - 1, WIDE_MARGIN);
}

static struct estimate estimate_from(const struct mm_sizing_run *runs, size_t count,
				     struct filter filter)
{
	struct window window = window_of(runs, count, filter);
	struct mm_series recent = window.needs;
	uint64_t basis_bytes;
	double margin;
	bool has_trend;
	bool is_steady;

	if (window.needs.count == 0)
		return (struct estimate){ 0 };
	recent.count = mm_min(recent.count, MM_RECENT_RUNS);
	has_trend = mm_series_remove_drift(&recent) != 0;
	is_steady = mm_series_stddev(&recent) <= MM_MAX_STEADY_STDDEV;
	basis_bytes = priced_quantile_bytes(has_trend && is_steady ? &recent : &window.needs,
					    window.seconds);
	margin = FIRST_MARGIN / sqrt((double)window.needs.count);
	if (is_steady)
		margin = fmax(margin, has_trend ? WIDE_MARGIN : noise_margin(&recent, basis_bytes));
	return (struct estimate){
		.basis_bytes = basis_bytes,
		.bytes = to_bytes((double)basis_bytes * (1 + margin)),
		.run_count = window.complete_count,
		.outgrew_typed = window.outgrew_typed && basis_bytes > filter.shape.typed_bytes,
	};
}

static void raise_to(struct estimate *estimate, struct estimate other)
{
	estimate->basis_bytes = mm_max(estimate->basis_bytes, other.basis_bytes);
	estimate->bytes = mm_max(estimate->bytes, other.bytes);
	estimate->outgrew_typed |= other.outgrew_typed;
	if (estimate->run_count == 0)
		estimate->run_count = other.run_count;
}

/* The highest of the hard floors, and of the allowances for files, in recent runs. */
static uint64_t floor_bytes(const struct mm_sizing_run *runs, size_t count, struct mm_shape shape,
			    uint64_t basis_bytes)
{
	uint64_t bytes = 0;
	size_t complete_since = 0;

	for (size_t i = 0; i < count && complete_since < MM_RUNS_TO_FORGET_FILES; i++) {
		const struct mm_run *run = &runs[i].run;
		uint64_t file_bytes = mm_min(mm_known_or(run->file_bytes, 0), MAX_BYTES);

		if (!is_comparable(&runs[i], shape))
			continue;
		if (run->kind == MM_RUN_COMPLETE || run->kind == MM_RUN_STARVED)
			bytes = mm_max(bytes, mm_min(mm_known_or(run->floor_bytes, 0), MAX_BYTES));
		if (file_bytes > MM_MIN_HEADROOM_BYTES / 2)
			bytes = mm_max(bytes, mm_advise_for_files_bytes(basis_bytes, file_bytes,
									shape.typed_bytes));
		complete_since += is_evidence(&runs[i], shape);
	}
	return bytes;
}

/* The typed request under which the job was seen to size itself, or 0 if it was not. */
static uint64_t self_sized_bytes(const struct mm_sizing_run *runs, size_t count,
				 struct mm_shape shape)
{
	/* The latest run that was lowered may have typed more than this job. */
	for (const struct mm_sizing_run *past = runs; past < runs + count; past++)
		if (is_evidence(past, shape) && past->run.request_bytes < past->shape.typed_bytes)
			return mm_is_self_sizing(runs, count, past->shape) ?
				       past->shape.typed_bytes :
				       0;
	return 0;
}

/* Two thirds of the way from the basis to the request, and at 90% of it or more. */
static uint64_t warn_bytes(uint64_t bytes, uint64_t basis_bytes)
{
	return bytes - mm_max(mm_min(bytes / 10, (bytes - basis_bytes) / 3), 1);
}

static struct mm_sizing sized(const struct estimate *estimate, uint64_t bytes)
{
	bytes = mm_max(bytes,
		       mm_max(estimate->basis_bytes + MM_MIN_HEADROOM_BYTES, MM_FLOOR_BYTES));
	bytes = (bytes + MM_MIB - 1) / MM_MIB * MM_MIB;
	return (struct mm_sizing){ bytes, warn_bytes(bytes, estimate->basis_bytes),
				   estimate->run_count };
}

static struct mm_sizing as_typed(const struct estimate *estimate, uint64_t typed_bytes)
{
	struct mm_sizing sizing = { .bytes = MM_UNKNOWN, .warn_bytes = MM_UNKNOWN };

	if (estimate->run_count > 0 && typed_bytes != MM_UNKNOWN &&
	    estimate->basis_bytes < typed_bytes)
		sizing.warn_bytes = warn_bytes(typed_bytes, estimate->basis_bytes);
	return sizing;
}

/*
 * Whether to lower depends on the basis and not on the shrinking margin. So a program that sizes
 * itself is tried on its second run or never.
 */
static struct mm_sizing lowered(const struct estimate *estimate, uint64_t least_bytes,
				uint64_t typed_bytes)
{
	uint64_t most_bytes =
		(typed_bytes - typed_bytes / 100 * MIN_SAVING_PERCENT) / MM_MIB * MM_MIB;
	uint64_t room_bytes = estimate->basis_bytes / 100 * MIN_ROOM_PERCENT;
	struct mm_sizing sizing =
		sized(estimate, mm_max(mm_min(estimate->bytes, most_bytes), least_bytes));

	if (estimate->basis_bytes + room_bytes > most_bytes || sizing.bytes > most_bytes)
		return as_typed(estimate, typed_bytes);
	return sizing;
}

struct mm_sizing mm_sizing_from(const struct mm_sizing_run *runs, size_t count,
				struct mm_shape shape)
{
	struct filter filter = { .shape = shape, .min_bound_bytes = MM_UNKNOWN };
	struct estimate estimate = estimate_from(runs, count, filter);
	uint64_t self_sized_at_bytes = self_sized_bytes(runs, count, shape);
	bool may_lower = estimate.run_count > 0 && self_sized_at_bytes == 0;
	uint64_t least_bytes;

	/* --mem=0 is the whole node. */
	if (shape.typed_bytes == 0)
		return as_typed(&estimate, 0);
	/* Each wider set of runs is estimated apart, so that it can only raise the figure. */
	filter.min_bound_bytes = estimate.basis_bytes;
	if (estimate.run_count > 0)
		raise_to(&estimate, estimate_from(runs, count, filter));
	filter.any_typed = true;
	raise_to(&estimate, estimate_from(runs, count, filter));
	least_bytes = floor_bytes(runs, count, shape, estimate.basis_bytes);

	/* A program that took its share of a larger request did not need that much. */
	if (self_sized_at_bytes > shape.typed_bytes)
		estimate = (struct estimate){ 0 };
	if (estimate.outgrew_typed || least_bytes > shape.typed_bytes)
		return sized(&estimate, mm_max(estimate.bytes, least_bytes));
	return may_lower ? lowered(&estimate, least_bytes, shape.typed_bytes) :
			   as_typed(&estimate, shape.typed_bytes);
}

uint64_t mm_sizing_after_kill_bytes(uint64_t bytes, uint64_t typed_bytes, uint64_t retry)
{
	uint64_t doubled_bytes = 2 * mm_min(bytes, MAX_BYTES);

	if (typed_bytes == MM_UNKNOWN || bytes >= typed_bytes)
		return doubled_bytes;
	return retry >= RETRY_AT_TYPED ? typed_bytes : mm_min(doubled_bytes, typed_bytes);
}
