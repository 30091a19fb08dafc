#include "report/advice.h"

#include "base/text.h"
#include "limits/advice.h"
#include "record/fields.h"
#include "report/array.h"
#include "report/next-time.h"

#include <math.h>
#include <stdlib.h>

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

struct mm_option_text mm_history_advice_option(const struct mm_history_advice *advice)
{
	return mm_advice_option(advice->form, advice->unit_bytes);
}

static double margin_percent(const struct mm_history_advice *advice)
{
	return 100 * fmax((double)advice->bytes / (double)mm_max(advice->basis_bytes, 1) - 1, 0);
}

/* Each member of an array counts here. */
struct tally {
	size_t counts[MM_RUN_KINDS];
	size_t ended;
	size_t running;
	uint64_t lowest_bytes; /* these three cover complete runs; MM_UNKNOWN if there are none */
	uint64_t median_bytes;
	uint64_t highest_bytes;
};

static int ascending(const void *left, const void *right)
{
	return mm_compare(*(const uint64_t *)left, *(const uint64_t *)right);
}

static struct tally tally_of(const struct mm_runs *runs)
{
	struct tally tally = { .lowest_bytes = MM_UNKNOWN,
			       .median_bytes = MM_UNKNOWN,
			       .highest_bytes = MM_UNKNOWN };
	uint64_t *peaks = calloc(runs->count + 1, sizeof(*peaks));
	size_t complete = 0;

	for (const struct mm_past_job *job = runs->list; job < runs->list + runs->count; job++) {
		if (job->run.state == MM_JOB_RUNNING)
			continue;
		tally.ended++;
		tally.counts[job->run.kind]++;
		if (peaks && job->run.kind == MM_RUN_COMPLETE)
			peaks[complete++] = job->need_bytes;
	}
	tally.running = runs->count - tally.ended;
	if (complete > 0) {
		qsort(peaks, complete, sizeof(*peaks), ascending);
		tally.lowest_bytes = peaks[0];
		tally.median_bytes = peaks[(complete - 1) / 2];
		tally.highest_bytes = peaks[complete - 1];
	}
	free(peaks);
	return tally;
}

static void print_counts(const struct tally *tally, FILE *out)
{
	const size_t *counts = tally->counts;
	struct mm_phrase list = { "" };
	struct mm_phrase running = { "" };
	size_t total = tally->ended;

	for (size_t i = 0; i < MM_RUN_KINDS; i++)
		if (counts[i] > 0)
			MM_APPEND(list.text, "%s%zu %s", *list.text ? ", " : "", counts[i],
				  kinds[i].words);
	if (tally->running > 0)
		MM_FORMAT(running.text, " (%zu more still running)", tally->running);
	if (total == counts[MM_RUN_COMPLETE])
		mm_line(out, "  from %zu completed %s%s", total, total == 1 ? "run" : "runs",
			running.text);
	else
		mm_line(out, "  from %zu %s: %s%s", total, total == 1 ? "run" : "runs", list.text,
			running.text);
}

static void print_runs(const struct mm_runs *runs, const struct mm_past_job *last, FILE *out)
{
	const struct tally tally = tally_of(runs);

	print_counts(&tally, out);
	if (mm_node_request_bytes(last) == MM_UNKNOWN)
		mm_line(out, "  the last run was job %s", last->id.text);
	else if (mm_node_allowed_request_bytes(last) > mm_node_request_bytes(last))
		mm_line(out, "  the last run, job %s, reserved %s per node, and could use %s",
			last->id.text, mm_size_human(mm_node_request_bytes(last)).text,
			mm_size_human(mm_node_allowed_request_bytes(last)).text);
	else
		mm_line(out, "  the last run, job %s, asked for %s per node", last->id.text,
			mm_size_human(mm_node_request_bytes(last)).text);
	if (tally.counts[MM_RUN_COMPLETE] > 1)
		mm_line(out, "  completed runs needed %s to %s (median %s)",
			mm_size_human(tally.lowest_bytes).text,
			mm_size_human(tally.highest_bytes).text,
			mm_size_human(tally.median_bytes).text);
}

static bool is_lower_bound(const struct mm_history_advice *advice)
{
	return advice->set_by && advice->set_by->run.kind != MM_RUN_COMPLETE;
}

static const char *fate_of(const struct mm_past_job *job)
{
	static const char *const fates[MM_JOB_STATES] = {
		[MM_JOB_RUNNING] = "is still running",
		[MM_JOB_COMPLETED] = "was unfinished or partly measured",
		[MM_JOB_KILLED] = "was killed",
		[MM_JOB_FAILED] = "failed",
		[MM_JOB_CANCELLED] = "was cancelled",
		[MM_JOB_TIMED_OUT] = "hit its time limit",
	};

	if (job->run.kind == MM_RUN_STARVED)
		return "was slowed by too little memory";
	if (job->is_taken_back)
		return "was stopped";
	if (job->may_be_starved && job->run.state == MM_JOB_COMPLETED)
		return "waited for files";
	return fates[job->run.state];
}

static struct mm_phrase use_of(const struct mm_past_job *job, uint64_t basis_bytes)
{
	struct mm_phrase use;

	if (job->needs_more_than_peak)
		MM_FORMAT(use.text, "%s, which takes a request of %s",
			  mm_size_human(job->peak_bytes).text, mm_size_human(basis_bytes).text);
	else
		MM_COPY(use.text, mm_size_human(basis_bytes).text);
	return use;
}

static struct mm_phrase basis_of(const struct mm_history_advice *advice)
{
	const struct mm_past_job *job = advice->set_by;
	struct mm_size_text size = mm_size_human(advice->basis_bytes);
	struct mm_phrase basis;

	if (is_lower_bound(advice))
		MM_FORMAT(basis.text, "job %s %s after using %s, so its real need is unknown",
			  job->id.text, fate_of(job), use_of(job, advice->basis_bytes).text);
	else if (job && job->advice.basis == MM_BY_FLOOR)
		MM_FORMAT(basis.text,
			  "job %s used %s, but needs more to start (see mem-model report %s)",
			  job->id.text, mm_size_human(job->peak_bytes).text, job->id.text);
	else if (job || advice->pattern == MM_TOO_FEW_RUNS)
		MM_FORMAT(basis.text, "the highest peak %s %s",
			  (job ? job : advice->last)->needs_more_than_peak ? "takes a request of" :
									     "was",
			  size.text);
	else if (advice->pattern == MM_DRIFTING)
		MM_FORMAT(basis.text, "peaks %s by %.1f%% a run, so expect %s",
			  advice->drift_per_run > 0 ? "rise" : "fall",
			  100 * fabs(advice->drift_per_run), size.text);
	else
		MM_FORMAT(basis.text, "a usual run needs %s or less", size.text);
	return basis;
}

/* A size says more than "2033%" does. */
static struct mm_phrase say_margin(const struct mm_history_advice *advice)
{
	uint64_t bytes = mm_sub_sat(advice->bytes, advice->basis_bytes);
	struct mm_phrase margin;

	if (bytes < advice->basis_bytes)
		MM_FORMAT(margin.text, "%.0f%%", margin_percent(advice));
	else
		MM_COPY(margin.text, mm_size_human(bytes).text);
	return margin;
}

static void print_basis(const struct mm_history_advice *advice, FILE *out)
{
	const struct mm_past_job *job = advice->set_by;
	bool is_by_peak = advice->file_bytes == 0 && (!job || job->advice.basis == MM_BY_PEAK);
	const char *least = "";

	if (mm_advice_is_held(&advice->held)) {
		mm_line(out, "  %s%s",
			advice->held.basis == MM_BY_SETBACK ? "this is " : "not lowered: ",
			mm_phrase_held(&advice->held).text);
		return;
	}
	if (is_by_peak && advice->basis_bytes < MM_MIN_HEADROOM_BYTES)
		least = " (the advice is never under 64 MiB)";
	else if (is_by_peak && advice->basis_bytes < 8 * MM_MIN_HEADROOM_BYTES)
		least = " (at least 32 MiB, then rounded up)";
	mm_line(out, "  %s; this adds %s%s", basis_of(advice).text, say_margin(advice).text, least);
	if (advice->file_bytes > 0)
		mm_line(out, "  that leaves room for %s of files that it reuses or writes",
			mm_size_human(advice->file_bytes).text);
	if (is_lower_bound(advice) && job->may_be_starved && job->run.kind == MM_RUN_INCONCLUSIVE)
		mm_line(out, "  " MM_ADD_FILES_NOTE);
	if (job && job->hit_fixed_limit)
		mm_line(out, "  " MM_FIXED_LIMIT_NOTE, job->id.text, job->id.text);
	else if (advice->killed_bytes > 0)
		mm_line(out, "  it was killed at %s too; " MM_OWN_OPTION_NOTE,
			mm_size_human(advice->killed_bytes).text);
}

void mm_report_advice(const char *name, const struct mm_runs *runs,
		      const struct mm_history_advice *advice, FILE *out)
{
	bool is_array = runs->count > 1 && mm_runs_are_one_array(runs);

	mm_line(out, "next run of '%s': %s", name, mm_history_advice_option(advice).text);
	if (is_array)
		mm_report_split(runs, advice->last, out);
	print_runs(runs, advice->last, out);
	print_basis(advice, out);
	if (mm_advice_is_held(&advice->held))
		return;
	if (advice->pattern == MM_TOO_FEW_RUNS && !is_array)
		mm_line(out, "  a rough figure: it takes three completed %s to see how they vary",
			advice->last->run.array_job_id == MM_UNKNOWN ? "runs" : "arrays");
	if (advice->pattern == MM_SCATTERED) {
		mm_line(out, "  the runs vary widely, so some may still run out of memory");
		mm_line(out, "  if they do different work, give each kind its own --job-name");
	}
}

void mm_write_advice(const char *name, const struct mm_runs *runs,
		     const struct mm_history_advice *advice, const struct mm_history_advice *array,
		     struct mm_auto_request by_auto, FILE *out)
{
	struct json_object *object = json_object_new_object();
	enum mm_form form = advice->form;
	const struct tally tally = tally_of(runs);

	mm_json_add_text(object, "name", name);
	mm_json_add_number(object, "advice_mem_bytes", advice->bytes);
	mm_json_add_number(object, "advice_mem_per_cpu_bytes",
			   form == MM_PER_CPU ? advice->unit_bytes : MM_UNKNOWN);
	mm_json_add_number(object, "advice_mem_per_gpu_bytes",
			   form == MM_PER_GPU ? advice->unit_bytes : MM_UNKNOWN);
	mm_json_add_number(object, "advice_file_bytes", advice->file_bytes);
	mm_json_add_number(object, "auto_mem_bytes", by_auto.node_bytes);
	mm_json_add_number(object, "auto_mem_per_cpu_bytes", by_auto.cpu_bytes);
	mm_json_add_text(object, "option", mm_history_advice_option(advice).text);
	mm_json_add_text(object, "array_option", array ? mm_history_advice_option(array).text : "");
	mm_json_add_text(object, "history", patterns[advice->pattern]);
	mm_json_add_number(object, "runs", tally.ended);
	for (size_t i = 0; i < MM_RUN_KINDS; i++)
		mm_json_add_number(object, kinds[i].key, tally.counts[i]);
	mm_json_add_number(object, "lowest_peak_bytes", tally.lowest_bytes);
	mm_json_add_number(object, "median_peak_bytes", tally.median_bytes);
	mm_json_add_number(object, "highest_peak_bytes", tally.highest_bytes);
	mm_json_add_number(object, "basis_bytes", advice->basis_bytes);
	json_object_object_add(object, "basis_is_lower_bound",
			       json_object_new_boolean(is_lower_bound(advice)));
	mm_json_add_number(object, "margin_percent", (uint64_t)llround(margin_percent(advice)));
	mm_json_finish(object, out);
}
