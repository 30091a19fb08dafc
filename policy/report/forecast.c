#include "report/forecast.h"

#include "core/advice.h"
#include "core/text.h"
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
	[MM_RUN_WHOLE] = { "whole_runs", "whole" },
	[MM_RUN_KILLED] = { "killed_runs", "killed" },
	[MM_RUN_STARVED] = { "starved_runs", "short of cache" },
	[MM_RUN_WEAK] = { "weak_runs", "cut short or seen in part" },
};

static uint64_t per_cpu_bytes(const struct mm_history *history, const struct mm_forecast *forecast)
{
	double cpus = history->sources[0].cpus;

	return cpus < 1 ? MM_UNKNOWN :
			  (uint64_t)ceil((double)forecast->advice_bytes / cpus / MM_MIB) * MM_MIB;
}

static struct mm_phrase option_of(const struct mm_history *history,
				  const struct mm_forecast *forecast)
{
	uint64_t bytes = per_cpu_bytes(history, forecast);
	struct mm_phrase option;

	MM_FORMAT(option.text, "--mem%s=%s", bytes == MM_UNKNOWN ? "" : "-per-cpu",
		  mm_size_option(mm_known_or(bytes, forecast->advice_bytes)).text);
	return option;
}

static double margin_of(const struct mm_forecast *forecast)
{
	return (double)forecast->advice_bytes / (double)mm_max(forecast->basis_bytes, 1) - 1;
}

static void print_runs(const struct mm_history *history, const struct mm_forecast *forecast,
		       FILE *out)
{
	const struct mm_run_source *last = &history->sources[0];
	struct mm_phrase list = { "" };

	for (size_t i = 0; i < MM_RUN_KINDS; i++)
		if (forecast->counts[i] > 0)
			MM_APPEND(list.text, "%s%zu %s", *list.text ? ", " : "",
				  forecast->counts[i], kinds[i].words);
	MM_APPEND(list.text, "; the last, %s", last->id.text);
	if (last->request_bytes != MM_UNKNOWN)
		MM_APPEND(list.text, ", had %s a node", mm_size_human(last->request_bytes).text);
	mm_line(out, "  runs: %s", list.text);
	if (forecast->counts[MM_RUN_WHOLE] > 1)
		mm_line(out, "  peaks of the whole runs: %s to %s, median %s",
			mm_size_human(forecast->lowest_bytes).text,
			mm_size_human(forecast->highest_bytes).text,
			mm_size_human(forecast->median_bytes).text);
}

static void print_basis(const struct mm_history *history, const struct mm_forecast *forecast,
			FILE *out)
{
	const struct mm_run *run = forecast->raised_by;
	struct mm_phrase basis = { "the level that nine in ten runs keep to" };

	if (run)
		MM_FORMAT(basis.text, "which is only a lower bound: job %s was %s",
			  history->sources[run - history->runs].id.text, kinds[run->kind].words);
	else if (forecast->pattern == MM_THIN)
		MM_COPY(basis.text, "the highest peak");
	else if (forecast->pattern == MM_DRIFTING)
		MM_FORMAT(basis.text, "expected next, as peaks drift by %+.1f%% a run",
			  100 * forecast->drift_per_run);
	else if (forecast->stepped_up)
		MM_COPY(basis.text, "which it has lately reached");
	mm_line(out, "  margin: %.0f%%%s over %s, %s", 100 * margin_of(forecast),
		!run && forecast->basis_bytes < 8 * MM_LEAST_HEADROOM_BYTES ?
			" (32 MiB at least, rounded up)" :
			"",
		mm_size_human(forecast->basis_bytes).text, basis.text);
}

void mm_report_forecast(const struct mm_history *history, FILE *out)
{
	const struct mm_forecast forecast = mm_forecast_from(history->runs, history->count);

	mm_line(out, "next run of '%s': %s", history->name, option_of(history, &forecast).text);
	print_runs(history, &forecast, out);
	print_basis(history, &forecast, out);
	if (forecast.pattern == MM_THIN)
		mm_line(out, "  the history is too thin to show how runs vary; that takes three "
			     "whole ones");
	if (forecast.pattern == MM_SCATTERED)
		mm_line(out, "  the history is too scattered for a safe figure: up to one run in "
			     "ten may be killed; "
			     "give unlike runs names of their own");
}

static void add_number(struct json_object *object, const char *key, uint64_t number)
{
	json_object_object_add(object, key,
			       number == MM_UNKNOWN ? NULL : json_object_new_uint64(number));
}

void mm_write_forecast(const struct mm_history *history, FILE *out)
{
	const struct mm_forecast forecast = mm_forecast_from(history->runs, history->count);
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "name",
			       *history->name ? json_object_new_string(history->name) : NULL);
	add_number(object, "advice_mem_bytes", forecast.advice_bytes);
	add_number(object, "advice_mem_per_cpu_bytes", per_cpu_bytes(history, &forecast));
	json_object_object_add(object, "option",
			       json_object_new_string(option_of(history, &forecast).text));
	json_object_object_add(object, "history",
			       json_object_new_string(patterns[forecast.pattern]));
	add_number(object, "runs", history->count);
	for (size_t i = 0; i < MM_RUN_KINDS; i++)
		add_number(object, kinds[i].key, forecast.counts[i]);
	add_number(object, "lowest_peak_bytes", forecast.lowest_bytes);
	add_number(object, "median_peak_bytes", forecast.median_bytes);
	add_number(object, "highest_peak_bytes", forecast.highest_bytes);
	add_number(object, "basis_bytes", forecast.basis_bytes);
	json_object_object_add(object, "basis_is_lower_bound",
			       json_object_new_boolean(forecast.raised_by != NULL));
	add_number(object, "margin_percent",
		   (uint64_t)llround(100 * fmax(margin_of(&forecast), 0)));
	fprintf(out, "%s\n",
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}
