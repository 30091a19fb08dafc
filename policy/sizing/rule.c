#include "sizing/rule.h"

#include "limits/advice.h"
#include "limits/spec.h"
#include "measure/peak.h"
#include "sizing/series.h"
#include "sizing/setbacks.h"

/* What a kill costs, in runs of average size. */
#define KILL_PRICE 8
#define HALF_LIFE_RUNS 30
/* The margin after one run. It falls with the square root of their number. */
#define FIRST_MARGIN 0.3
/* Fewer runs than this cannot show a pattern, or that one of them is an outlier. */
#define MIN_RUNS 3
/* Drift and noise are judged on this many runs. */
#define RECENT_RUNS 20
/* Peaks that vary by more than this are scattered, and have no trend. */
#define MAX_STEADY_STDDEV 0.1
/* The margin for a trend or for the advice on scattered runs, and the most for noise. */
#define WIDE_MARGIN 0.1
/* The room above the mean of a steady history. */
#define NOISE_STDDEVS 4
#define USUAL_PERCENT 90
/*
 * Complete runs after which an older run's files and floor are ignored. That is many, because a run
 * that finds its files cached does not show them.
 */
#define RUNS_TO_FORGET_FLOOR 20
/* A smaller saving is not worth a kill, and would hide a program that sizes itself. */
#define MIN_CHANGE_PERCENT 10
/* A job is lowered only if that saving leaves it this margin. */
#define MIN_HEADROOM_PERCENT 15

/* `auto` moves the warning itself. The advice keeps steady runs under the default one, at 90%. */
static const struct mm_margin auto_margin = { .has_retry = true };
const struct mm_margin mm_advice_margin = { .least_factor = 1.12 };

/* Runs that a figure is computed from, newest first. */
struct window {
	struct mm_series needs;
	double seconds[MM_MAX_RUNS];
	size_t complete_count;
	bool outgrew_typed;
};

/* Which runs a window takes. */
struct filter {
	const struct mm_margin *margin;
	uint64_t typed_bytes;
	bool any_typed; /* also complete runs that typed less */
	uint64_t min_bound_bytes; /* unfinished runs count only above this */
};

static uint64_t to_bytes(double bytes)
{
	return (uint64_t)llround(fmin(bytes, MM_MAX_RUN_BYTES));
}

/* Whether this run may take a job below its typed request. */
static bool is_evidence(const struct mm_run *run, uint64_t typed_bytes)
{
	return run->kind == MM_RUN_COMPLETE &&
	       (run->typed_bytes == typed_bytes || mm_known_or(run->typed_bytes, 0) >= typed_bytes);
}

/*
 * A killed run needed more than it reached, by an unknown amount. With no retry, the guess is that
 * of its summary, which the caller applies without a margin.
 */
static uint64_t need_bytes(const struct mm_run *run, const struct mm_margin *margin)
{
	uint64_t bytes = mm_min(run->peak_bytes, MM_MAX_RUN_BYTES);

	return run->kind == MM_RUN_KILLED && margin->has_retry ? mm_advise_after_kill_bytes(bytes) :
								 bytes;
}

static bool outgrew(const struct mm_run *run, uint64_t typed_bytes)
{
	/* The peak of a killed run may read a little under its limit. */
	if (run->kind == MM_RUN_KILLED && run->request_bytes >= typed_bytes)
		return run->peak_bytes + mm_peak_tolerance_bytes(run->peak_bytes) > typed_bytes;
	return run->peak_bytes > typed_bytes;
}

static bool passes(const struct mm_run *run, const struct filter *filter)
{
	if (run->peak_bytes == MM_UNKNOWN)
		return false;
	if (run->kind != MM_RUN_COMPLETE)
		return need_bytes(run, filter->margin) > filter->min_bound_bytes;
	return filter->any_typed || is_evidence(run, filter->typed_bytes);
}

static struct window window_of(const struct mm_run *runs, size_t count, struct filter filter)
{
	struct window window = { .complete_count = 0 };
	bool is_complete[MM_MAX_RUNS] = { false };
	double complete_seconds = 0;

	for (size_t i = 0; i < count && window.needs.count < MM_MAX_RUNS; i++) {
		size_t age = window.needs.count;

		if (!passes(&runs[i], &filter))
			continue;
		mm_series_add(&window.needs, need_bytes(&runs[i], filter.margin));
		window.seconds[age] = (double)mm_max(mm_known_or(runs[i].seconds, 0), 1);
		window.outgrew_typed |= outgrew(&runs[i], filter.typed_bytes);
		is_complete[age] = runs[i].kind == MM_RUN_COMPLETE;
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

	if (needs->count < MIN_RUNS)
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

/* A percentile takes many runs to follow a step up. One shows it among steady runs, else two. */
static uint64_t usual_bytes(const struct mm_series *needs, bool is_steady)
{
	uint64_t bytes = mm_series_percentile_bytes(*needs, USUAL_PERCENT);
	double step = is_steady ? needs->logs[0] : fmin(needs->logs[0], needs->logs[1]);

	return to_bytes(exp(step)) > bytes ? to_bytes(exp(needs->logs[0])) : bytes;
}

static void cover(struct mm_estimate *estimate, uint64_t bytes, double factor)
{
	estimate->basis_bytes = mm_max(estimate->basis_bytes, bytes);
	estimate->bytes = mm_max(estimate->bytes, to_bytes((double)bytes * factor));
}

static struct mm_estimate estimate_of(const struct mm_run *runs, size_t count, struct filter filter)
{
	struct window window = window_of(runs, count, filter);
	struct mm_estimate estimate = { .run_count = window.complete_count };
	struct mm_series recent = window.needs;
	double margin;
	double drift;
	bool is_steady;

	if (window.needs.count == 0)
		return estimate;
	recent.count = mm_min(recent.count, RECENT_RUNS);
	drift = mm_series_remove_drift(&recent);
	is_steady = mm_series_stddev(&recent) <= MAX_STEADY_STDDEV;
	estimate.drift_per_run = is_steady ? drift : 0;
	if (window.complete_count >= MIN_RUNS)
		estimate.pattern = !is_steady ? MM_SCATTERED : drift != 0 ? MM_DRIFTING : MM_STEADY;
	estimate.basis_bytes = priced_quantile_bytes(
		estimate.drift_per_run != 0 ? &recent : &window.needs, window.seconds);
	margin = FIRST_MARGIN / sqrt((double)window.needs.count);
	if (is_steady)
		margin = fmax(margin, drift != 0 ? WIDE_MARGIN :
						   noise_margin(&recent, estimate.basis_bytes));
	estimate.bytes = to_bytes((double)estimate.basis_bytes * (1 + margin));
	if (filter.margin->least_factor > 0)
		cover(&estimate, usual_bytes(is_steady ? &recent : &window.needs, is_steady),
		      is_steady ? filter.margin->least_factor : 1 + WIDE_MARGIN);
	estimate.outgrew_typed = window.outgrew_typed && estimate.basis_bytes > filter.typed_bytes;
	return estimate;
}

static void raise_to(struct mm_estimate *estimate, struct mm_estimate other)
{
	if (other.bytes > estimate->bytes) {
		estimate->bytes = other.bytes;
		estimate->pattern = other.pattern;
		estimate->drift_per_run = other.drift_per_run;
	}
	estimate->basis_bytes = mm_max(estimate->basis_bytes, other.basis_bytes);
	estimate->outgrew_typed |= other.outgrew_typed;
	if (estimate->run_count == 0)
		estimate->run_count = other.run_count;
}

static void raise_floor(struct mm_estimate *estimate, const struct mm_run *run, uint64_t bytes,
			bool is_for_files)
{
	if (bytes == 0 || bytes < estimate->floor_bytes + is_for_files)
		return;
	estimate->floor_bytes = bytes;
	estimate->floor_run = run;
	estimate->floor_is_for_files = is_for_files;
}

/* Room for files is capped at the typed request or, with none, at the highest request so far. */
static void add_floors(struct mm_estimate *estimate, const struct mm_run *runs, size_t count,
		       uint64_t typed_bytes)
{
	uint64_t cap_bytes = typed_bytes;
	size_t complete_since = 0;

	for (const struct mm_run *run = runs;
	     run < runs + count && complete_since < RUNS_TO_FORGET_FLOOR; run++) {
		uint64_t file_bytes = mm_min(mm_known_or(run->file_bytes, 0), MM_MAX_RUN_BYTES);

		if (typed_bytes == 0)
			cap_bytes = mm_max(cap_bytes, run->request_bytes);
		if (run->kind == MM_RUN_COMPLETE || run->kind == MM_RUN_STARVED)
			raise_floor(estimate, run,
				    mm_min(mm_known_or(run->floor_bytes, 0), MM_MAX_RUN_BYTES),
				    false);
		if (file_bytes > MM_MIN_HEADROOM_BYTES / 2)
			raise_floor(estimate, run,
				    mm_advise_for_files_bytes(estimate->basis_bytes, file_bytes,
							      cap_bytes),
				    true);
		complete_since += is_evidence(run, typed_bytes);
	}
}

/* Each wider set of runs is estimated apart, so that it can only raise the figure. */
struct mm_estimate mm_estimate_from(const struct mm_run *runs, size_t count, uint64_t typed_bytes,
				    const struct mm_margin *margin)
{
	struct filter filter = { margin, typed_bytes, .min_bound_bytes = MM_UNKNOWN };
	struct mm_estimate estimate = estimate_of(runs, count, filter);

	estimate.may_lower = estimate.run_count > 0;
	filter.min_bound_bytes = estimate.basis_bytes;
	if (estimate.may_lower)
		raise_to(&estimate, estimate_of(runs, count, filter));
	filter.any_typed = true;
	raise_to(&estimate, estimate_of(runs, count, filter));
	add_floors(&estimate, runs, count, typed_bytes);
	return estimate;
}

/* The typed request under which the job's peak followed its request, or 0 if it did not. */
static uint64_t self_sized_bytes(const struct mm_run *runs, size_t count, uint64_t typed_bytes)
{
	/* The latest run that was lowered may have typed more than this job. */
	for (const struct mm_run *run = runs; run < runs + count; run++)
		if (is_evidence(run, typed_bytes) && mm_run_was_lowered(run))
			return mm_peak_follows_request(runs, count, run->typed_bytes) ?
				       run->typed_bytes :
				       0;
	return 0;
}

/* Two thirds of the way from the basis to the request, and at 90% of it or more. */
static uint64_t warn_share(uint64_t bytes, uint64_t basis_bytes)
{
	uint64_t warn_bytes = bytes - mm_max(mm_min(bytes / 10, (bytes - basis_bytes) / 3), 1);

	return mm_scale_down(MM_FULL_SHARE, warn_bytes, bytes);
}

static struct mm_auto_size sized(const struct mm_estimate *estimate, uint64_t bytes)
{
	bytes = mm_max(mm_max(bytes, estimate->floor_bytes),
		       mm_max(estimate->basis_bytes + MM_MIN_HEADROOM_BYTES, MM_FLOOR_BYTES));
	bytes = mm_divide_up(bytes, MM_MIB) * MM_MIB;
	return (struct mm_auto_size){ bytes, warn_share(bytes, estimate->basis_bytes),
				      estimate->basis_bytes, estimate->run_count,
				      MM_OBSTACLE_NONE };
}

static struct mm_auto_size as_typed(const struct mm_estimate *estimate, uint64_t typed_bytes,
				    enum mm_obstacle obstacle)
{
	struct mm_auto_size size = { MM_UNKNOWN, 0, estimate->basis_bytes, estimate->run_count,
				     obstacle };

	if (estimate->run_count > 0 && typed_bytes != MM_UNKNOWN &&
	    estimate->basis_bytes < typed_bytes)
		size.warn_share = warn_share(typed_bytes, estimate->basis_bytes);
	return size;
}

/*
 * Whether to lower depends on the basis and not on the shrinking margin. So a program that sizes
 * itself is tried on its second run or never.
 */
static struct mm_auto_size lowered(const struct mm_estimate *estimate, uint64_t typed_bytes)
{
	uint64_t most_bytes =
		(typed_bytes - typed_bytes / 100 * MIN_CHANGE_PERCENT) / MM_MIB * MM_MIB;
	uint64_t headroom_bytes = estimate->basis_bytes / 100 * MIN_HEADROOM_PERCENT;
	struct mm_auto_size size = sized(estimate, mm_min(estimate->bytes, most_bytes));

	if (estimate->basis_bytes + headroom_bytes > most_bytes || size.bytes > most_bytes)
		return as_typed(estimate, typed_bytes, MM_OBSTACLE_SMALL_SAVING);
	return size;
}

struct mm_auto_size mm_auto_size_from(const struct mm_run *runs, size_t count, uint64_t typed_bytes)
{
	struct mm_estimate estimate = mm_estimate_from(runs, count, typed_bytes, &auto_margin);
	uint64_t self_sized_at_bytes = self_sized_bytes(runs, count, typed_bytes);

	/* --mem=0 is the whole node. */
	if (typed_bytes == 0)
		return as_typed(&estimate, 0, MM_OBSTACLE_EXCLUSIVE);
	/* A program that took its share of a larger request did not need that much. */
	if (self_sized_at_bytes > typed_bytes)
		estimate = (struct mm_estimate){ .floor_bytes = estimate.floor_bytes };
	if (estimate.outgrew_typed || estimate.floor_bytes > typed_bytes)
		return sized(&estimate, estimate.bytes);
	if (self_sized_at_bytes > 0)
		return as_typed(&estimate, typed_bytes, MM_OBSTACLE_SIZES_ITSELF);
	return estimate.may_lower ? lowered(&estimate, typed_bytes) :
				    as_typed(&estimate, typed_bytes, MM_OBSTACLE_NO_HISTORY);
}

bool mm_is_small_change(uint64_t from_bytes, uint64_t to_bytes)
{
	return mm_max(from_bytes, to_bytes) - mm_min(from_bytes, to_bytes) <
	       mm_divide_up(from_bytes, 100 / MIN_CHANGE_PERCENT);
}
