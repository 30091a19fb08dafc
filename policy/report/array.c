#include "report/array.h"

#include "base/text.h"
#include "report/next-time.h"
#include "report/retry.h"
#include "sizing/advice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Past this many ranges, a sentence gives a count in place of the members. */
#define MAX_NAMED_RANGES 6

struct member {
	uint64_t task_id;
	uint64_t bytes;
};

static int by_task(const void *left, const void *right)
{
	return mm_compare(((const struct member *)left)->task_id,
			  ((const struct member *)right)->task_id);
}

static int by_bytes(const void *left, const void *right)
{
	return mm_compare(((const struct member *)left)->bytes,
			  ((const struct member *)right)->bytes);
}

/* "1,4-6", as --array takes it, however long. Sorts them. With no `out`, only counts the ranges. */
static size_t print_ranges(struct member *members, size_t count, FILE *out)
{
	size_t ranges = 0;

	qsort(members, count, sizeof(*members), by_task);
	for (size_t first = 0, last = 0; first < count; first = ++last, ranges++) {
		while (last + 1 < count && members[last + 1].task_id <= members[last].task_id + 1)
			last++;
		if (out)
			fprintf(out, "%s%" PRIu64, ranges ? "," : "", members[first].task_id);
		if (out && members[last].task_id > members[first].task_id)
			fprintf(out, "-%" PRIu64, members[last].task_id);
	}
	return ranges;
}

static void print_options(struct member *members, size_t count, enum mm_form form, uint64_t bytes,
			  FILE *out)
{
	fputs("--array=", out);
	print_ranges(members, count, out);
	fprintf(out, " %s", mm_advice_option(form, bytes).text);
}

/* Where to split the sorted members in two so as to reserve the least memory; 0 for no split. */
static size_t lower_tier(const struct member *members, size_t count)
{
	uint64_t top_bytes = members[count - 1].bytes;
	double most_saved = 0;
	size_t best = 0;

	for (size_t lower = (count + 1) / 2; lower < count; lower++) {
		uint64_t bytes = members[lower - 1].bytes;
		double saved = (double)lower * (double)(top_bytes - bytes);

		if (bytes <= top_bytes / 4 * 3 && bytes < members[lower].bytes &&
		    saved > most_saved) {
			most_saved = saved;
			best = lower;
		}
	}
	return best;
}

/* Only those that have ended: one that still runs has not shown that it fits. */
void mm_report_split(const struct mm_runs *members, const struct mm_past_job *model, FILE *out)
{
	struct member *list = calloc(members->count, sizeof(*list));
	size_t count = 0;
	size_t lower;

	for (const struct mm_past_job *job = members->list;
	     list && job < members->list + members->count; job++)
		if (job->run.state != MM_JOB_RUNNING)
			list[count++] =
				(struct member){ job->run.array_task_id, mm_advice_as(job, model) };
	if (count > 0)
		qsort(list, count, sizeof(*list), by_bytes);
	lower = count > 0 ? lower_tier(list, count) : 0;
	if (lower > 0) {
		uint64_t low_bytes = list[lower - 1].bytes;
		uint64_t top_bytes = list[count - 1].bytes;
		size_t upper = count - lower;

		fprintf(out, "  %zu of %zu fit in %s; ", lower, count,
			mm_size_option(low_bytes).text);
		if (print_ranges(list + lower, upper, NULL) > MAX_NAMED_RANGES) {
			fprintf(out, "the other %zu", upper);
		} else {
			fputs(upper == 1 ? "member " : "members ", out);
			print_ranges(list + lower, upper, out);
		}
		fprintf(out, " %s %s\n  to submit them separately: ", upper == 1 ? "needs" : "need",
			mm_size_option(top_bytes).text);
		print_options(list, lower, model->advice.form, low_bytes, out);
		fputs(", and ", out);
		print_options(list + lower, upper, model->advice.form, top_bytes, out);
		fputc('\n', out);
	}
	free(list);
}

static void print_counts(const struct mm_runs *members, const size_t counts[MM_JOB_STATES],
			 FILE *out)
{
	static const char *const words[MM_JOB_STATES] = {
		[MM_JOB_CANCELLED] = "cancelled",
		[MM_JOB_TIMED_OUT] = "timed out",
		[MM_JOB_RUNNING] = "still running",
	};
	struct mm_phrase others = { "" };

	for (size_t state = MM_JOB_STATES; state-- > 0;)
		if (words[state] && counts[state] > 0)
			MM_APPEND(others.text, ", %zu %s", counts[state], words[state]);
	mm_line(out,
		"array %" PRIu64
		": %zu %s: %zu fitted, %zu killed for lack of memory, %zu failed%s",
		members->list->run.array_job_id, members->count,
		members->count == 1 ? "member" : "members", counts[MM_JOB_COMPLETED],
		counts[MM_JOB_KILLED], counts[MM_JOB_FAILED], others.text);
}

static void print_spread(const struct mm_runs *members, struct member *list, FILE *out)
{
	size_t count = members->count;

	for (size_t i = 0; i < count; i++)
		list[i] = (struct member){ members->list[i].run.array_task_id,
					   members->list[i].peak_bytes };
	qsort(list, count, sizeof(*list), by_bytes);
	mm_line(out, "  peaks: lowest %s, median %s, highest %s (member %" PRIu64 ")",
		mm_size_human(list[0].bytes).text, mm_size_human(list[(count - 1) / 2].bytes).text,
		mm_size_human(list[count - 1].bytes).text, list[count - 1].task_id);
}

static void print_rerun(const struct mm_runs *members, const struct mm_past_job *model,
			struct member *list, FILE *out)
{
	const struct mm_past_job *held = NULL;
	uint64_t bytes = 0;
	size_t count = 0;

	for (const struct mm_past_job *job = members->list; job < members->list + members->count;
	     job++) {
		if (job->run.state != MM_JOB_KILLED || job->is_retried)
			continue;
		list[count++].task_id = job->run.array_task_id;
		bytes = mm_max(bytes, mm_advice_as(job, model));
		if (job->hit_fixed_limit)
			held = job;
	}
	if (count == 0)
		return;
	fputs("  to rerun the killed ones: ", out);
	print_options(list, count, model->advice.form, bytes, out);
	fputc('\n', out);
	if (held)
		mm_line(out, "  " MM_FIXED_LIMIT_NOTE, held->id.text, held->id.text);
}

static void print_members(const char *label, struct member *list, size_t count, FILE *out)
{
	fprintf(out, "  %s: member%s ", label, count == 1 ? "" : "s");
	print_ranges(list, count, out);
}

static void print_restarted(const struct mm_runs *members, enum mm_skipping least,
			    const char *label, struct member *list, FILE *out)
{
	size_t count = 0;

	for (const struct mm_past_job *job = members->list; job < members->list + members->count;
	     job++)
		if (job->run.restart_count > 0 && job->skipping >= least)
			list[count++].task_id = job->run.array_task_id;
	if (count == 0)
		return;
	print_members(label, list, count, out);
	fputc('\n', out);
}

static void print_borrowers(const struct mm_runs *members, FILE *out)
{
	const struct mm_past_job *top = members->list;
	size_t count = 0;

	for (const struct mm_past_job *job = members->list; job < members->list + members->count;
	     job++) {
		count += job->borrowed_bytes > 0;
		if (job->borrowed_bytes > top->borrowed_bytes)
			top = job;
	}
	if (count > 0)
		mm_line(out, "  %zu of them borrowed idle memory, up to %s (member %" PRIu64 ")",
			count, mm_size_human(top->borrowed_bytes).text, top->run.array_task_id);
}

static void print_taken_back(const struct mm_runs *members, struct member *list, FILE *out)
{
	uint64_t bytes = 0;
	size_t count = 0;

	for (const struct mm_past_job *job = members->list; job < members->list + members->count;
	     job++) {
		if (job->was_taken_back)
			list[count++].task_id = job->run.array_task_id;
		bytes += job->taken_back_bytes;
	}
	if (count == 0)
		return;
	print_members("stopped to take borrowed memory back", list, count, out);
	if (bytes > 0)
		fprintf(out, " (%s taken back)", mm_size_human(bytes).text);
	fputc('\n', out);
}

/* Gives the reason of the latest member that has one. */
static void print_not_lowered(const struct mm_runs *members, FILE *out)
{
	const char *reason = "";
	size_t count = 0;

	for (size_t i = 0; i < members->count; i++) {
		reason = *reason ? reason : members->list[i].not_lowered;
		count += *reason && strcmp(reason, members->list[i].not_lowered) == 0;
	}
	if (count > 0)
		mm_line(out, "  auto did not lower %zu of them; for each, %s", count, reason);
}

void mm_report_roll_up(const struct mm_runs *members, FILE *out)
{
	struct member *list = calloc(members->count, sizeof(*list));
	size_t counts[MM_JOB_STATES] = { 0 };
	struct mm_memory_time time = { 0 };
	size_t waiting = 0;

	for (const struct mm_past_job *job = members->list; job < members->list + members->count;
	     job++) {
		counts[job->run.state]++;
		waiting += job->is_retried;
		if (job->run.state != MM_JOB_RUNNING && !job->is_retried)
			mm_memory_time_add(&time, job->memory_time);
	}
	print_counts(members, counts, out);
	if (waiting > 0)
		mm_line(out, "  %zu of them %s requeued; squeue shows any retry that still waits",
			waiting, waiting == 1 ? "was" : "were");
	if (list) {
		print_restarted(members, MM_SKIPPED_NOTHING, "restarted", list, out);
		print_restarted(members, MM_MAY_HAVE_SKIPPED,
				"to check, since the rerun seems to have skipped work", list, out);
		print_taken_back(members, list, out);
		print_spread(members, list, out);
	}
	print_borrowers(members, out);
	print_not_lowered(members, out);
	mm_report_saving(time, out);
	if (list && counts[MM_JOB_RUNNING] < members->count) {
		const struct mm_history_advice advice = mm_advise_history(members, true);
		struct mm_phrase reason = { "" };

		print_rerun(members, advice.last, list, out);
		if (mm_advice_is_held(&advice.held))
			MM_FORMAT(reason.text, " (%s)", mm_phrase_held(&advice.held).text);
		if (advice.unit_bytes != MM_UNKNOWN)
			mm_line(out, "  next time, for all: %s%s",
				mm_advice_option(advice.form, advice.unit_bytes).text, reason.text);
		mm_report_split(members, advice.last, out);
	}
	free(list);
}
