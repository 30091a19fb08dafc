#include "sizing/advice.h"

#include "limits/spec.h"
#include "measure/peak.h"
#include "sizing/setbacks.h"

#include <stdlib.h>

/* Complete runs after which an older kill is ignored. */
#define RUNS_TO_FORGET_KILL 3

/* What the rule is given. Sizes are per node. */
struct series {
	struct mm_run runs[2 * MM_MAX_RUNS];
	const struct mm_past_job *jobs[2 * MM_MAX_RUNS];
	size_t count;
	size_t complete_count;
};

/* A running job has shown only a part of its need. */
static struct mm_run run_on_node(const struct mm_past_job *job)
{
	struct mm_run run = mm_run_scaled(job->run, (double)job->run.most_units);

	run.request_bytes = mm_node_allowed_request_bytes(job);
	run.peak_bytes = job->need_bytes;
	run.file_bytes = job->file_bytes;
	run.floor_bytes = job->floor_bytes;
	if (run.state == MM_JOB_RUNNING && run.kind == MM_RUN_COMPLETE)
		run.kind = MM_RUN_INCONCLUSIVE;
	return run;
}

/*
 * All of an array's members get the same request, so it counts as one run of each kind. Its
 * complete run goes last, so that it does not make its killed or failed members look outdated.
 */
static void add(struct series *series, const struct mm_past_job *job, struct mm_run run)
{
	bool is_complete = run.kind == MM_RUN_COMPLETE;
	size_t index = series->count;

	for (size_t i = 0; i < series->count; i++) {
		struct mm_run *array = &series->runs[i];

		if (!mm_runs_share_array(array, &run))
			continue;
		if (array->kind == MM_RUN_COMPLETE && !is_complete)
			index = i;
		if (array->kind != run.kind)
			continue;
		if (run.floor_bytes > array->floor_bytes)
			series->jobs[i] = job;
		array->peak_bytes = mm_max(array->peak_bytes, run.peak_bytes);
		array->floor_bytes = mm_max(array->floor_bytes, run.floor_bytes);
		array->file_bytes = mm_max(array->file_bytes, run.file_bytes);
		array->request_bytes = mm_max(array->request_bytes, run.request_bytes);
		array->seconds = mm_max(array->seconds, run.seconds);
		return;
	}
	if (series->complete_count == MM_MAX_RUNS ||
	    (!is_complete && series->count - series->complete_count == MM_MAX_RUNS))
		return;
	for (size_t i = series->count++; i > index; i--) {
		series->runs[i] = series->runs[i - 1];
		series->jobs[i] = series->jobs[i - 1];
	}
	series->runs[index] = run;
	series->jobs[index] = job;
	series->complete_count += is_complete;
}

/* The summary of a run that was cut short stands until complete runs have shown more. */
static bool summary_stands(const struct series *series, const struct mm_run *run)
{
	size_t complete_since = 0;

	for (const struct mm_run *other = series->runs; other < series->runs + series->count;
	     other++) {
		uint64_t peak_bytes = other->peak_bytes;

		if (other->kind != MM_RUN_COMPLETE)
			continue;
		if (run->kind == MM_RUN_INCONCLUSIVE &&
		    run->peak_bytes <= peak_bytes + mm_peak_tolerance_bytes(peak_bytes))
			return false;
		if (other < run &&
		    (++complete_since == RUNS_TO_FORGET_KILL || peak_bytes >= run->peak_bytes))
			return false;
	}
	return run->kind == MM_RUN_KILLED || run->kind == MM_RUN_INCONCLUSIVE;
}

static void adopt_floor(struct mm_history_advice *advice, const struct series *series,
			const struct mm_run *run)
{
	if (run->floor_bytes < advice->bytes)
		return;
	advice->bytes = run->floor_bytes;
	advice->basis_bytes = run->peak_bytes;
	advice->file_bytes = 0;
	advice->set_by = series->jobs[run - series->runs];
}

/* A size to type. With few runs, it is the figure of the highest one's summary. */
static uint64_t rounded_bytes(const struct mm_estimate *estimate)
{
	uint64_t bytes = mm_max(estimate->bytes, estimate->basis_bytes + MM_MIN_HEADROOM_BYTES);
	uint64_t step = bytes > 10000 * MM_MIB ? 100 * MM_MIB : 10 * MM_MIB;

	if (estimate->pattern == MM_TOO_FEW_RUNS)
		return mm_advise_for_peak_bytes(estimate->basis_bytes);
	return bytes <= MM_FLOOR_BYTES ? MM_FLOOR_BYTES : mm_divide_up(bytes, step) * step;
}

/* For a node. If `model` is given, each run is scaled to that job's CPUs or GPUs per node. */
static struct mm_history_advice apply_rule(const struct mm_runs *runs,
					   const struct mm_past_job *model)
{
	struct series series = { .count = 0 };
	struct mm_history_advice advice;
	struct mm_estimate estimate;

	for (const struct mm_past_job *job = runs->list; job < runs->list + runs->count; job++) {
		double factor = model ? (double)mm_advice_as(job, model) *
						mm_units_per_node(model) /
						(double)job->advice.bytes :
					1;

		add(&series, job, mm_run_scaled(run_on_node(job), factor));
	}
	estimate = mm_estimate_from(series.runs, series.count, 0, &mm_advice_margin);
	advice = (struct mm_history_advice){ .bytes = rounded_bytes(&estimate),
					     .basis_bytes = estimate.basis_bytes,
					     .pattern = estimate.pattern,
					     .drift_per_run = estimate.drift_per_run };
	if (estimate.floor_is_for_files && estimate.floor_bytes > advice.bytes) {
		advice.bytes = estimate.floor_bytes;
		advice.file_bytes = estimate.floor_run->file_bytes;
	} else if (estimate.floor_run && !estimate.floor_is_for_files) {
		adopt_floor(&advice, &series, estimate.floor_run);
	}
	for (const struct mm_run *run = series.runs; run < series.runs + series.count; run++)
		if (run->kind != MM_RUN_COMPLETE && summary_stands(&series, run))
			adopt_floor(&advice, &series, run);
	return advice;
}

/* Cover every job, or else the conclusive members of the latest job's array. */
static void cover_jobs(const struct mm_runs *runs, bool covers_all,
		       struct mm_history_advice *advice)
{
	for (const struct mm_past_job *job = runs->list; job < runs->list + runs->count; job++) {
		uint64_t unit_bytes = mm_advice_as(job, advice->last);

		if (!covers_all && (!mm_runs_share_array(&job->run, &advice->last->run) ||
				    job->run.kind == MM_RUN_INCONCLUSIVE))
			continue;
		advice->bytes = mm_max(advice->bytes, job->advice.bytes);
		if (unit_bytes > advice->unit_bytes ||
		    (unit_bytes == advice->unit_bytes && advice->set_by &&
		     job->need_bytes > advice->set_by->need_bytes)) {
			advice->unit_bytes = unit_bytes;
			advice->set_by = job;
			advice->basis_bytes = job->need_bytes;
			advice->file_bytes = job->advice.file_bytes;
		}
	}
}

static void hold_at(struct mm_history_advice *advice, const struct mm_past_job *job,
		    struct mm_job_advice reason)
{
	struct mm_past_job held = *job;
	uint64_t unit_bytes;

	held.advice = reason;
	unit_bytes = mm_advice_as(&held, advice->last);
	if (unit_bytes < advice->unit_bytes)
		return;
	advice->unit_bytes = unit_bytes;
	advice->held = reason;
	advice->set_by = job;
	advice->bytes = mm_max(advice->bytes, reason.bytes);
	advice->basis_bytes = job->need_bytes;
	advice->file_bytes = 0;
}

/* The request of the run that worked, as advice. */
static struct mm_job_advice advice_after(struct mm_setback setback,
					 const struct mm_past_job *worked)
{
	double failed_mib = (double)setback.failed_bytes / (double)worked->run.most_units / MM_MIB;

	return (struct mm_job_advice){ .bytes = setback.worked_bytes,
				       .form = worked->advice.form,
				       .unit_bytes = worked->allowed_unit_bytes,
				       .basis = MM_BY_SETBACK,
				       .failed_unit_bytes =
					       (uint64_t)llround(failed_mib) * MM_MIB };
}

/* Without the memory for the list there is no advice, since it might be a size that has failed. */
static void hold_for_hidden_need(const struct mm_runs *all, struct mm_history_advice *advice)
{
	const struct mm_past_job *jobs = advice->last;
	size_t count = all->count - (size_t)(jobs - all->list);
	struct mm_run *runs = calloc(count + 1, sizeof(*runs));
	const struct mm_run *sizer;
	struct mm_setback setback;
	size_t worked;

	if (!runs) {
		advice->set_by = jobs;
		advice->unit_bytes = MM_UNKNOWN;
		return;
	}
	for (size_t i = 0; i < count; i++)
		runs[i] = run_on_node(&jobs[i]);
	sizer = mm_last_sizer(runs, count);
	if (sizer && jobs[sizer - runs].advice.basis == MM_BY_SELF_SIZING)
		hold_at(advice, &jobs[sizer - runs], jobs[sizer - runs].advice);
	setback = mm_setback_of(runs, count, &worked);
	if (setback.worked_bytes > 0)
		hold_at(advice, &jobs[worked], advice_after(setback, &jobs[worked]));
	if (runs->kind == MM_RUN_KILLED)
		advice->killed_bytes =
			mm_max(jobs->killed_bytes, mm_earlier_kill_bytes(runs, count));
	free(runs);
}

/* The size that goes with a fixed heap or buffer must do for every run, and not just for one. */
static void cover_pinned_size(const struct mm_runs *runs, struct mm_job_advice *held)
{
	for (const struct mm_past_job *job = runs->list; job < runs->list + runs->count; job++) {
		const struct mm_job_advice *own = &job->advice;

		if (!job->run.sizes_itself || held->pinned_unit_bytes == 0)
			continue;
		held->heap_bytes = mm_max(held->heap_bytes, own->heap_bytes);
		held->pinned_unit_bytes =
			own->pinned_unit_bytes > 0 && own->form == held->form ?
				mm_max(held->pinned_unit_bytes, own->pinned_unit_bytes) :
				0;
	}
}

struct mm_history_advice mm_advise_history(const struct mm_runs *runs, bool covers_all)
{
	struct mm_history_advice advice = apply_rule(runs, NULL);
	const struct mm_past_job *last = runs->list;

	while (last->run.state == MM_JOB_RUNNING && last + 1 < runs->list + runs->count)
		last++;
	advice.last = last;
	advice.form = last->advice.form;
	advice.unit_bytes = advice.bytes;
	if (advice.form != MM_PER_NODE) {
		const struct mm_history_advice scaled = apply_rule(runs, last);

		advice.set_by = scaled.set_by;
		/* Subtract a byte, so that a floating-point error cannot add a MiB. */
		advice.unit_bytes =
			(uint64_t)ceil(((double)scaled.bytes / mm_units_per_node(last) - 1) /
				       MM_MIB) *
			MM_MIB;
	}
	if (runs->count == 1 || mm_runs_are_one_array(runs)) {
		advice.bytes = advice.unit_bytes = 0;
		covers_all = true;
	}
	cover_jobs(runs, covers_all, &advice);
	if (advice.set_by && mm_advice_is_held(&advice.set_by->advice) &&
	    advice.bytes >= advice.set_by->advice.bytes)
		advice.held = advice.set_by->advice;
	hold_for_hidden_need(runs, &advice);
	cover_pinned_size(runs, &advice.held);
	if (advice.set_by && advice.set_by->is_unbounded)
		advice.unit_bytes = MM_UNKNOWN;
	return advice;
}
