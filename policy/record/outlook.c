#include "record/outlook.h"

#include <math.h>
#include <stdlib.h>

/* What a forecast is made from. */
struct series {
	struct mm_run runs[2 * MM_MAX_RUNS];
	const struct mm_past_run *sources[2 * MM_MAX_RUNS];
	size_t count;
	size_t complete_count;
};

static struct mm_run scaled(struct mm_run run, double factor)
{
	uint64_t *sizes[] = { &run.peak_bytes, &run.floor_bytes, &run.file_bytes,
			      &run.request_bytes };

	for (size_t i = 0; i < MM_COUNT(sizes); i++)
		if (*sizes[i] != MM_UNKNOWN)
			*sizes[i] = (uint64_t)fmin((double)*sizes[i] * factor, 0x1p60);
	return run;
}

/*
 * An array gets one entry for each kind of run. Its complete entry goes last, so that it does not
 * make the array's killed or failed tasks look outdated.
 */
static void add(struct series *series, const struct mm_past_run *source, struct mm_run run)
{
	bool is_complete = run.kind == MM_RUN_COMPLETE;
	size_t index = series->count;

	for (size_t i = 0; source->array_job_id != MM_UNKNOWN && i < series->count; i++) {
		struct mm_run *entry = &series->runs[i];

		if (series->sources[i]->array_job_id != source->array_job_id)
			continue;
		if (entry->kind == MM_RUN_COMPLETE && !is_complete)
			index = i;
		if (entry->kind != run.kind)
			continue;
		if (run.floor_bytes > entry->floor_bytes)
			series->sources[i] = source;
		entry->peak_bytes = mm_max(entry->peak_bytes, run.peak_bytes);
		entry->floor_bytes = mm_max(entry->floor_bytes, run.floor_bytes);
		entry->file_bytes = mm_max(entry->file_bytes, run.file_bytes);
		entry->request_bytes = mm_max(entry->request_bytes, run.request_bytes);
		return;
	}
	if (series->complete_count == MM_MAX_RUNS ||
	    (!is_complete && series->count - series->complete_count == MM_MAX_RUNS))
		return;
	for (size_t i = series->count++; i > index; i--) {
		series->runs[i] = series->runs[i - 1];
		series->sources[i] = series->sources[i - 1];
	}
	series->runs[index] = run;
	series->sources[index] = source;
	series->complete_count += is_complete;
}

/* If `model` is given, scale each run to that run's CPUs or GPUs per node. */
static struct mm_forecast forecast_of(const struct mm_runs *runs, const struct mm_past_run *model,
				      const struct mm_past_run **set_by)
{
	struct series series = { .count = 0 };
	struct mm_forecast forecast;

	for (const struct mm_past_run *run = runs->list; run < runs->list + runs->count; run++) {
		double factor = model ? (double)mm_run_unit_bytes(run, model) *
						mm_run_units_per_node(model) /
						(double)run->advice.bytes :
					1;

		add(&series, run, scaled(run->run, factor));
	}
	forecast = mm_forecast_from(series.runs, series.count);
	*set_by = forecast.raised_by ? series.sources[forecast.raised_by - series.runs] : NULL;
	forecast.raised_by = NULL;
	return forecast;
}

/* Raise the advice to cover every run, or else the conclusive tasks of the latest run's array. */
static void raise_to_cover_runs(const struct mm_runs *runs, bool covers_all,
				struct mm_outlook *outlook)
{
	struct mm_forecast *forecast = &outlook->forecast;

	for (const struct mm_past_run *run = runs->list; run < runs->list + runs->count; run++) {
		uint64_t unit_bytes = mm_run_unit_bytes(run, outlook->last);

		if (!covers_all && (run->array_job_id != outlook->last->array_job_id ||
				    run->run.kind == MM_RUN_INCONCLUSIVE))
			continue;
		forecast->advice_bytes = mm_max(forecast->advice_bytes, run->advice.bytes);
		if (unit_bytes > outlook->unit_bytes ||
		    (unit_bytes == outlook->unit_bytes && outlook->set_by &&
		     run->run.peak_bytes > outlook->set_by->run.peak_bytes)) {
			outlook->unit_bytes = unit_bytes;
			outlook->set_by = run;
			forecast->basis_bytes = run->run.peak_bytes;
			forecast->file_bytes = run->advice.file_bytes;
		}
	}
}

static void hold_at(struct mm_outlook *outlook, const struct mm_past_run *run,
		    struct mm_job_advice advice)
{
	struct mm_past_run held = *run;
	uint64_t unit_bytes;

	held.advice = advice;
	unit_bytes = mm_run_unit_bytes(&held, outlook->last);
	if (unit_bytes < outlook->unit_bytes)
		return;
	outlook->unit_bytes = unit_bytes;
	outlook->held = advice;
	outlook->set_by = run;
	outlook->forecast.advice_bytes = mm_max(outlook->forecast.advice_bytes, advice.bytes);
	outlook->forecast.basis_bytes = run->run.peak_bytes;
	outlook->forecast.file_bytes = 0;
}

/* Only the last completed run counts: the user may have fixed the program's size since. */
static void hold_for_sizer(const struct mm_runs *runs, struct mm_outlook *outlook)
{
	const struct mm_past_run *run = runs->list;

	while (run < runs->list + runs->count &&
	       (run->state == MM_JOB_RUNNING || run->run.kind != MM_RUN_COMPLETE))
		run++;
	if (run < runs->list + runs->count && run->advice.basis == MM_BY_SELF_SIZING)
		hold_at(outlook, run, run->advice);
}

static struct mm_run_end end_of(const struct mm_past_run *run)
{
	return (struct mm_run_end){ .kind = run->state == MM_JOB_RUNNING ? MM_RUN_INCONCLUSIVE :
									   run->run.kind,
				    .request_bytes = run->run.request_bytes,
				    .need_bytes = run->run.peak_bytes + run->run.file_bytes,
				    .failed_bytes = run->failed_bytes,
				    .array_job_id = run->array_job_id,
				    .array_task_id = run->array_task_id,
				    .was_lowered = run->was_lowered };
}

/* The request of the run that worked, as advice. */
static struct mm_job_advice advice_after(struct mm_setback setback,
					 const struct mm_past_run *worked)
{
	double per_unit = (double)worked->unit_request_bytes / (double)setback.worked_bytes;

	return (struct mm_job_advice){
		.bytes = setback.worked_bytes,
		.form = worked->advice.form,
		.unit_bytes = worked->unit_request_bytes,
		.basis = MM_BY_SETBACK,
		.failed_unit_bytes =
			(uint64_t)llround((double)setback.failed_bytes * per_unit / MM_MIB) * MM_MIB
	};
}

/* Without the memory for the list there is no advice, since it might be a size that has failed. */
static void hold_for_setback(const struct mm_runs *runs, struct mm_outlook *outlook)
{
	const struct mm_past_run *last = outlook->last;
	size_t count = runs->count - (size_t)(last - runs->list);
	struct mm_run_end *ends = calloc(count + 1, sizeof(*ends));
	struct mm_setback setback;
	size_t worked;

	if (!ends) {
		outlook->set_by = last;
		outlook->unit_bytes = MM_UNKNOWN;
		return;
	}
	for (size_t i = 0; i < count; i++)
		ends[i] = end_of(&last[i]);
	setback = mm_setback_of(ends, count, &worked);
	if (setback.worked_bytes > 0)
		hold_at(outlook, &last[worked], advice_after(setback, &last[worked]));
	if (last->run.kind == MM_RUN_KILLED)
		outlook->killed_bytes =
			mm_max(last->killed_bytes, mm_earlier_kill_bytes(ends, count));
	free(ends);
}

static int ascending(const void *left, const void *right)
{
	return mm_compare(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Recompute the counts and peaks per job: the forecast counts an array as one run. */
static void count_jobs(const struct mm_runs *runs, struct mm_forecast *forecast)
{
	uint64_t *peaks = calloc(runs->count + 1, sizeof(*peaks));
	size_t complete = 0;

	for (size_t kind = 0; kind < MM_RUN_KINDS; kind++)
		forecast->counts[kind] = 0;
	for (const struct mm_past_run *run = runs->list; run < runs->list + runs->count; run++) {
		if (run->state == MM_JOB_RUNNING)
			continue;
		forecast->counts[run->run.kind]++;
		if (peaks && run->run.kind == MM_RUN_COMPLETE)
			peaks[complete++] = run->run.peak_bytes;
	}
	if (complete > 0) {
		qsort(peaks, complete, sizeof(*peaks), ascending);
		forecast->lowest_bytes = peaks[0];
		forecast->median_bytes = peaks[(complete - 1) / 2];
		forecast->highest_bytes = peaks[complete - 1];
	}
	free(peaks);
}

struct mm_outlook mm_outlook_of(const struct mm_runs *runs, bool covers_all)
{
	struct mm_outlook outlook = { .last = runs->list };

	for (size_t i = runs->count; i-- > 0;) {
		if (runs->list[i].state == MM_JOB_RUNNING)
			outlook.running++;
		else
			outlook.last = &runs->list[i];
	}
	outlook.forecast = forecast_of(runs, NULL, &outlook.set_by);
	outlook.unit_bytes = outlook.forecast.advice_bytes;
	if (outlook.last->advice.form != MM_PER_NODE) {
		uint64_t bytes = forecast_of(runs, outlook.last, &outlook.set_by).advice_bytes;

		/* Subtract a byte, so that a floating-point error cannot add a MiB. */
		outlook.unit_bytes =
			(uint64_t)ceil(((double)bytes / mm_run_units_per_node(outlook.last) - 1) /
				       MM_MIB) *
			MM_MIB;
	}
	if (runs->count == 1 || mm_runs_are_one_array(runs)) {
		outlook.forecast.advice_bytes = outlook.unit_bytes = 0;
		covers_all = true;
	}
	/* The 90th percentile is not enough for an array: all its tasks could be killed. */
	if (covers_all || outlook.last->array_job_id != MM_UNKNOWN)
		raise_to_cover_runs(runs, covers_all, &outlook);
	if (outlook.set_by && mm_advice_is_held(&outlook.set_by->advice) &&
	    outlook.forecast.advice_bytes >= outlook.set_by->advice.bytes)
		outlook.held = outlook.set_by->advice;
	hold_for_sizer(runs, &outlook);
	hold_for_setback(runs, &outlook);
	count_jobs(runs, &outlook.forecast);
	outlook.form = outlook.last->advice.form;
	if (outlook.set_by && outlook.set_by->is_unbounded)
		outlook.unit_bytes = MM_UNKNOWN;
	return outlook;
}
