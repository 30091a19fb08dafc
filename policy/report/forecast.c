#include "report/forecast.h"

#include "core/advice.h"
#include "core/text.h"
#include "record/fields.h"
#include "report/array.h"
#include "report/next-time.h"
#include "report/phrases.h"

#include <json.h>
#include <math.h>

static const char *const patterns[] = { [MM_THIN] = "thin",
					[MM_STEADY] = "steady",
					[MM_DRIFTING] = "drifting",
					[MM_SCATTERED] = "scattered" };
static const struct {
	const char *key;
	const char *words;
} kinds[] = {
	[MM_RUN_COMPLETE] = { "whole_runs", "whole" },
	[MM_RUN_KILLED] = { "killed_runs", "killed" },
	[MM_RUN_STARVED] = { "starved_runs", "short of cache" },
	[MM_RUN_INCONCLUSIVE] = { "weak_runs", "cut short or seen in part" },
};

struct mm_option_text mm_outlook_option(const struct mm_outlook *outlook)
{
	return mm_advice_option(outlook->form, outlook->unit_bytes);
}

static double margin_of(const struct mm_forecast *forecast)
{
	return (double)forecast->advice_bytes / (double)mm_max(forecast->basis_bytes, 1) - 1;
}

static void print_runs(const struct mm_outlook *outlook, FILE *out)
{
	const struct mm_forecast *forecast = &outlook->forecast;
	const struct mm_past_run *last = outlook->last;
	struct mm_phrase list = { "" };

	for (size_t i = 0; i < MM_RUN_KINDS; i++)
		if (forecast->counts[i] > 0)
			MM_APPEND(list.text, "%s%zu %s", *list.text ? ", " : "",
				  forecast->counts[i], kinds[i].words);
	if (outlook->running > 0)
		MM_APPEND(list.text, ", %zu still running", outlook->running);
	MM_APPEND(list.text, "; the last, %s", last->id.text);
	if (last->run.request_bytes != MM_UNKNOWN)
		MM_APPEND(list.text, ", had %s a node",
			  mm_size_human(last->run.request_bytes).text);
	mm_line(out, "  runs: %s", list.text);
	if (forecast->counts[MM_RUN_COMPLETE] > 1)
		mm_line(out, "  peaks of the whole runs: %s to %s, median %s",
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
		[MM_JOB_COMPLETED] = "was cut short or seen in part",
		[MM_JOB_KILLED] = "was killed",
		[MM_JOB_FAILED] = "failed",
		[MM_JOB_CANCELLED] = "was cancelled",
		[MM_JOB_TIMED_OUT] = "hit its time limit",
	};

	if (run->run.kind == MM_RUN_STARVED)
		return "was short of cache";
	if (run->may_be_starved && run->state == MM_JOB_COMPLETED)
		return "may have been short of cache; " MM_ADD_FILES_NOTE;
	return fates[run->state];
}

static struct mm_phrase basis_of(const struct mm_outlook *outlook)
{
	const struct mm_forecast *forecast = &outlook->forecast;
	const struct mm_past_run *run = outlook->set_by;
	struct mm_phrase basis = { "the level that nine in ten runs keep to" };

	if (is_lower_bound(outlook))
		MM_FORMAT(basis.text, "which is only a lower bound: job %s %s", run->id.text,
			  fate_of(run));
	else if (run && run->advice.basis == MM_BY_FLOOR)
		MM_FORMAT(basis.text,
			  "since job %s would not run with less; see mem-model report %s",
			  run->id.text, run->id.text);
	else if (run || forecast->pattern == MM_THIN)
		MM_COPY(basis.text, "the highest peak");
	else if (forecast->pattern == MM_DRIFTING)
		MM_FORMAT(basis.text, "expected next, as peaks drift by %+.1f%% a run",
			  100 * forecast->drift_per_run);
	else if (forecast->stepped_up)
		MM_COPY(basis.text, "which it has lately reached");
	return basis;
}

static void print_basis(const struct mm_outlook *outlook, FILE *out)
{
	const struct mm_forecast *forecast = &outlook->forecast;
	const struct mm_past_run *run = outlook->set_by;
	bool is_by_peak = forecast->file_bytes == 0 && (!run || run->advice.basis == MM_BY_PEAK);
	const char *least = "";

	if (is_by_peak && forecast->basis_bytes < MM_LEAST_HEADROOM_BYTES)
		least = " (64 MiB is the least that is advised)";
	else if (is_by_peak && forecast->basis_bytes < 8 * MM_LEAST_HEADROOM_BYTES)
		least = " (32 MiB at least, rounded up)";
	mm_line(out, "  margin: %.0f%%%s over %s, %s", 100 * margin_of(forecast), least,
		mm_size_human(forecast->basis_bytes).text, basis_of(outlook).text);
	if (forecast->file_bytes > 0)
		mm_line(out,
			"  that leaves room for %s of files that it maps, reads again or writes",
			mm_size_human(forecast->file_bytes).text);
	if (run && run->hit_fixed_limit)
		mm_line(out, "  " MM_FIXED_LIMIT_NOTE, run->id.text, run->id.text);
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
	if (outlook->forecast.pattern == MM_THIN && !is_array)
		mm_line(out,
			"  the history is too thin to show how runs vary; that takes three "
			"whole %s",
			outlook->last->array_job_id == MM_UNKNOWN ? "ones" : "arrays");
	if (outlook->forecast.pattern == MM_SCATTERED)
		mm_line(out, "  the history is too scattered for a safe figure: up to one run in "
			     "ten may be killed; "
			     "give unlike runs names of their own");
}

void mm_write_forecast(const char *name, const struct mm_outlook *outlook,
		       const struct mm_outlook *array, FILE *out)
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
