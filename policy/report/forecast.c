#include "report/forecast.h"

#include "core/advice.h"
#include "core/text.h"
#include "record/fields.h"
#include "report/array.h"
#include "report/next-time.h"
#include "report/phrases.h"

#include <json.h>
#include <math.h>

static const char *const patterns[] = { [MM_TOO_FEW_RUNS] = "thin",
					[MM_STEADY] = "steady",
					[MM_DRIFTING] = "drifting",
					[MM_SCATTERED] = "scattered" };
static const struct {
	const char *key;
	const char *words;
} kinds[] = {
	[MM_RUN_COMPLETE] = { "whole_runs", "completed" },
	[MM_RUN_KILLED] = { "killed_runs", "killed" },
	[MM_RUN_STARVED] = { "starved_runs", "slowed by too little memory" },
	[MM_RUN_INCONCLUSIVE] = { "weak_runs", "unfinished or partly measured" },
};

struct mm_option_text mm_outlook_option(const struct mm_outlook *outlook)
{
	return mm_advice_option(outlook->form, outlook->unit_bytes);
}

static double margin_of(const struct mm_forecast *forecast)
{
	return (double)forecast->advice_bytes / (double)mm_max(forecast->basis_bytes, 1) - 1;
}

static void print_counts(const struct mm_outlook *outlook, FILE *out)
{
	const size_t *counts = outlook->forecast.counts;
	struct mm_phrase list = { "" };
	struct mm_phrase running = { "" };
	size_t total = 0;

	for (size_t i = 0; i < MM_RUN_KINDS; i++) {
		total += counts[i];
		if (counts[i] > 0)
			MM_APPEND(list.text, "%s%zu %s", *list.text ? ", " : "", counts[i],
				  kinds[i].words);
	}
	if (outlook->running > 0)
		MM_FORMAT(running.text, " (%zu more still running)", outlook->running);
	if (total == counts[MM_RUN_COMPLETE])
		mm_line(out, "  from %zu completed %s%s", total, total == 1 ? "run" : "runs",
			running.text);
	else
		mm_line(out, "  from %zu %s: %s%s", total, total == 1 ? "run" : "runs", list.text,
			running.text);
}

static void print_runs(const struct mm_outlook *outlook, FILE *out)
{
	const struct mm_forecast *forecast = &outlook->forecast;
	const struct mm_past_run *last = outlook->last;

	print_counts(outlook, out);
	if (last->run.request_bytes == MM_UNKNOWN)
		mm_line(out, "  the last run was job %s", last->id.text);
	else
		mm_line(out, "  the last run, job %s, asked for %s per node", last->id.text,
			mm_size_human(last->run.request_bytes).text);
	if (forecast->counts[MM_RUN_COMPLETE] > 1)
		mm_line(out, "  completed runs needed %s to %s (median %s)",
			mm_size_human(forecast->lowest_bytes).text,
			mm_size_human(forecast->highest_bytes).text,
			mm_size_human(forecast->median_bytes).text);
}

static bool is_lower_bound(const struct mm_outlook *outlook)
{
	return outlook->set_by && outlook->set_by->run.kind != MM_RUN_COMPLETE;
}

static const char *fate_of(const struct mm_past_run *run)
{
	static const char *const fates[MM_JOB_STATES] = {
		[MM_JOB_RUNNING] = "is still running",
		[MM_JOB_COMPLETED] = "was unfinished or partly measured",
		[MM_JOB_KILLED] = "was killed",
		[MM_JOB_FAILED] = "failed",
		[MM_JOB_CANCELLED] = "was cancelled",
		[MM_JOB_TIMED_OUT] = "hit its time limit",
	};

	if (run->run.kind == MM_RUN_STARVED)
		return "was slowed by too little memory";
	if (run->may_be_starved && run->state == MM_JOB_COMPLETED)
		return "waited for files";
	return fates[run->state];
}

static struct mm_phrase use_of(const struct mm_past_run *run, uint64_t basis_bytes)
{
	struct mm_phrase use;

	if (run->needs_more_than_peak)
		MM_FORMAT(use.text, "%s, which takes a request of %s",
			  mm_size_human(run->peak_bytes).text, mm_size_human(basis_bytes).text);
	else
		MM_COPY(use.text, mm_size_human(basis_bytes).text);
	return use;
}

static struct mm_phrase basis_of(const struct mm_outlook *outlook)
{
	const struct mm_forecast *forecast = &outlook->forecast;
	const struct mm_past_run *run = outlook->set_by;
	struct mm_size_text size = mm_size_human(forecast->basis_bytes);
	struct mm_phrase basis;

	if (is_lower_bound(outlook))
		MM_FORMAT(basis.text, "job %s %s after using %s, so its real need is unknown",
			  run->id.text, fate_of(run), use_of(run, forecast->basis_bytes).text);
	else if (run && run->advice.basis == MM_BY_FLOOR)
		MM_FORMAT(basis.text,
			  "job %s used %s, but needs more to start (see mem-model report %s)",
			  run->id.text, mm_size_human(run->peak_bytes).text, run->id.text);
	else if (run || forecast->pattern == MM_TOO_FEW_RUNS)
		MM_FORMAT(basis.text, "the highest peak %s %s",
			  (run ? run : outlook->last)->needs_more_than_peak ? "takes a request of" :
									      "was",
			  size.text);
	else if (forecast->pattern == MM_DRIFTING)
		MM_FORMAT(basis.text, "peaks %s by %.1f%% a run, so expect %s",
			  forecast->drift_per_run > 0 ? "rise" : "fall",
			  100 * fabs(forecast->drift_per_run), size.text);
	else if (forecast->stepped_up)
		MM_FORMAT(basis.text, "a recent run needed %s", size.text);
	else
		MM_FORMAT(basis.text, "9 in 10 runs need %s or less", size.text);
	return basis;
}

/* A size says more than "2033%" does. */
static struct mm_phrase say_margin(const struct mm_forecast *forecast)
{
	uint64_t bytes = mm_sub_sat(forecast->advice_bytes, forecast->basis_bytes);
	struct mm_phrase margin;

	if (bytes < forecast->basis_bytes)
		MM_FORMAT(margin.text, "%.0f%%", 100 * fmax(margin_of(forecast), 0));
	else
		MM_COPY(margin.text, mm_size_human(bytes).text);
	return margin;
}

static void print_basis(const struct mm_outlook *outlook, FILE *out)
{
	const struct mm_forecast *forecast = &outlook->forecast;
	const struct mm_past_run *run = outlook->set_by;
	bool is_by_peak = forecast->file_bytes == 0 && (!run || run->advice.basis == MM_BY_PEAK);
	const char *least = "";

	if (mm_advice_is_held(&outlook->held)) {
		mm_line(out, "  %s%s",
			outlook->held.basis == MM_BY_SETBACK ? "this is " : "not lowered: ",
			mm_phrase_held(&outlook->held).text);
		return;
	}
	if (is_by_peak && forecast->basis_bytes < MM_MIN_HEADROOM_BYTES)
		least = " (the advice is never under 64 MiB)";
	else if (is_by_peak && forecast->basis_bytes < 8 * MM_MIN_HEADROOM_BYTES)
		least = " (at least 32 MiB, then rounded up)";
	mm_line(out, "  %s; this adds %s%s", basis_of(outlook).text, say_margin(forecast).text,
		least);
	if (forecast->file_bytes > 0)
		mm_line(out, "  that leaves room for %s of files that it reuses or writes",
			mm_size_human(forecast->file_bytes).text);
	if (is_lower_bound(outlook) && run->may_be_starved && run->run.kind == MM_RUN_INCONCLUSIVE)
		mm_line(out, "  " MM_ADD_FILES_NOTE);
	if (run && run->hit_fixed_limit)
		mm_line(out, "  " MM_FIXED_LIMIT_NOTE, run->id.text, run->id.text);
	else if (outlook->killed_bytes > 0)
		mm_line(out, "  it was killed at %s too; " MM_OWN_OPTION_NOTE,
			mm_size_human(outlook->killed_bytes).text);
}

void mm_report_forecast(const char *name, const struct mm_runs *runs,
			const struct mm_outlook *outlook, FILE *out)
{
	bool is_array = runs->count > 1 && mm_runs_are_one_array(runs);

	mm_line(out, "next run of '%s': %s", name, mm_outlook_option(outlook).text);
	if (is_array)
		mm_report_split(runs, outlook->last, out);
	print_runs(outlook, out);
	print_basis(outlook, out);
	if (mm_advice_is_held(&outlook->held))
		return;
	if (outlook->forecast.pattern == MM_TOO_FEW_RUNS && !is_array)
		mm_line(out, "  a rough figure: it takes three completed %s to see how they vary",
			outlook->last->array_job_id == MM_UNKNOWN ? "runs" : "arrays");
	if (outlook->forecast.pattern == MM_SCATTERED) {
		mm_line(out, "  the runs vary widely, so 1 in 10 may still run out of memory");
		mm_line(out, "  if they do different work, give each kind its own --job-name");
	}
}

void mm_write_forecast(const char *name, const struct mm_outlook *outlook,
		       const struct mm_outlook *array, struct mm_auto_request by_auto, FILE *out)
{
	const struct mm_forecast *forecast = &outlook->forecast;
	struct json_object *object = json_object_new_object();
	enum mm_form form = outlook->form;
	size_t runs = 0;

	for (size_t i = 0; i < MM_RUN_KINDS; i++)
		runs += forecast->counts[i];
	mm_json_add_text(object, "name", name);
	mm_json_add_number(object, "advice_mem_bytes", forecast->advice_bytes);
	mm_json_add_number(object, "advice_mem_per_cpu_bytes",
			   form == MM_PER_CPU ? outlook->unit_bytes : MM_UNKNOWN);
	mm_json_add_number(object, "advice_mem_per_gpu_bytes",
			   form == MM_PER_GPU ? outlook->unit_bytes : MM_UNKNOWN);
	mm_json_add_number(object, "advice_file_bytes", forecast->file_bytes);
	mm_json_add_number(object, "auto_mem_bytes", by_auto.node_bytes);
	mm_json_add_number(object, "auto_mem_per_cpu_bytes", by_auto.cpu_bytes);
	mm_json_add_text(object, "option", mm_outlook_option(outlook).text);
	mm_json_add_text(object, "array_option", array ? mm_outlook_option(array).text : "");
	mm_json_add_text(object, "history", patterns[forecast->pattern]);
	mm_json_add_number(object, "runs", runs);
	for (size_t i = 0; i < MM_RUN_KINDS; i++)
		mm_json_add_number(object, kinds[i].key, forecast->counts[i]);
	mm_json_add_number(object, "lowest_peak_bytes", forecast->lowest_bytes);
	mm_json_add_number(object, "median_peak_bytes", forecast->median_bytes);
	mm_json_add_number(object, "highest_peak_bytes", forecast->highest_bytes);
	mm_json_add_number(object, "basis_bytes", forecast->basis_bytes);
	json_object_object_add(object, "basis_is_lower_bound",
			       json_object_new_boolean(is_lower_bound(outlook)));
	mm_json_add_number(object, "margin_percent",
			   (uint64_t)llround(100 * fmax(margin_of(forecast), 0)));
	fprintf(out, "%s\n",
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}
