#include "report/summary.h"

#include "base/text.h"
#include "limits/advice.h"
#include "record/commands.h"
#include "record/totals.h"
#include "report/details.h"
#include "report/next-time.h"
#include "report/notes.h"
#include "report/profiles.h"
#include "report/retry.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define LINE_WIDTH 100

/* "peak 1.5 GiB of 4.0 GiB requested (38%)", "peak 1.5 GiB (1.0 GiB reserved, 512 MiB borrowed)" */
static struct mm_phrase say_peak(uint64_t peak_bytes, uint64_t request_bytes,
				 uint64_t borrowed_bytes)
{
	struct mm_phrase phrase;

	MM_FORMAT(phrase.text, "peak %s", mm_size_human(peak_bytes).text);
	if (borrowed_bytes > 0)
		MM_APPEND(phrase.text, " (%s reserved, %s borrowed)",
			  mm_size_human(request_bytes).text, mm_size_human(borrowed_bytes).text);
	else if (request_bytes != MM_UNKNOWN && request_bytes > 0)
		MM_APPEND(phrase.text, " of %s requested (%.0f%%)",
			  mm_size_human(request_bytes).text,
			  100 * (double)peak_bytes / (double)request_bytes);
	return phrase;
}

static struct mm_phrase say_step_peak(const struct mm_node_record *node,
				      const struct mm_step_record *step, uint64_t peak_bytes)
{
	return say_peak(peak_bytes, step->request_bytes,
			mm_step_borrowed_bytes(node, step, peak_bytes));
}

static struct mm_phrase optional_part(const char *name, uint64_t bytes)
{
	struct mm_phrase part = { "" };

	if (bytes >= MM_MIB)
		MM_FORMAT(part.text, ", %s %s", name, mm_size_human(bytes).text);
	return part;
}

static void print_parts(FILE *out, const struct mm_peak *peak)
{
	const struct mm_parts *parts = &peak->parts;

	mm_line(out,
		"  private %s, shared memory %s, kernel %s%s%s%s; %s of page cache not counted",
		mm_size_human(parts->private_bytes).text, mm_size_human(parts->shared_bytes).text,
		mm_size_human(parts->kernel_bytes).text,
		optional_part("locked files", parts->locked_file_bytes).text,
		optional_part("swap", parts->swap_bytes).text,
		optional_part("brief spike", parts->spike_bytes).text,
		mm_size_human(peak->cache_bytes).text);
	mm_report_caution(mm_phrase_peak_range(peak), out);
}

/* Every process with threads reserves a few hundred MiB, so virtual size must be far higher. */
static void print_disagreement(FILE *out, const struct mm_node_record *node)
{
	uint64_t peak_bytes = node->peak.bytes;
	uint64_t resident_bytes = mm_known_or(node->sums.resident_bytes, 0);
	uint64_t virtual_bytes = mm_known_or(node->sums.virtual_bytes, 0);
	struct mm_phrase sums = { "" };

	if (resident_bytes >= peak_bytes / 2 * 3 + 64 * MM_MIB)
		MM_FORMAT(sums.text,
			  "resident sizes add up to %s, counting shared pages and mapped "
			  "files in each process",
			  mm_size_human(resident_bytes).text);
	if (virtual_bytes >= mm_max(4 * peak_bytes, mm_max(peak_bytes, resident_bytes) + MM_GIB) &&
	    virtual_bytes > mm_known_or(mm_node_allowed_bytes(node), 0))
		MM_APPEND(sums.text, "%svirtual sizes add up to %s, mostly unused address space",
			  *sums.text ? "; " : "", mm_size_human(virtual_bytes).text);
	if (*sums.text)
		mm_line(out, "  other tools may say more: %s", sums.text);
}

static struct mm_phrase coverage_of(uint64_t reported, uint64_t node_count)
{
	struct mm_phrase coverage = { "" };

	if (node_count == MM_UNKNOWN)
		MM_COPY(coverage.text, " (number of nodes unknown)");
	else if (reported < node_count)
		MM_FORMAT(coverage.text, " (%" PRIu64 " of %" PRIu64 " nodes)", reported,
			  node_count);
	else if (node_count > 1)
		MM_FORMAT(coverage.text, " (highest of %" PRIu64 " nodes)", node_count);
	return coverage;
}

static void print_spread(FILE *out, const struct mm_job_record *job)
{
	const struct mm_task_record *task = job->highest_task;
	struct mm_phrase rank = { "" };

	if (job->node_count < 2)
		return;
	if (task)
		MM_FORMAT(rank.text, "; largest is %s on %s, %s",
			  mm_phrase_who(task->step, task->rank).text, job->highest_task_node->name,
			  mm_size_human(task->peak_bytes).text);
	mm_line(out, "  nodes: highest %s (%s), median %s, lowest %s (%s)%s",
		mm_size_human(job->peak.bytes).text, job->nodes[0].name,
		mm_size_human(job->median_peak_bytes).text,
		mm_size_human(job->lowest_peak_bytes).text, job->nodes[job->node_count - 1].name,
		rank.text);
}

static void print_age_if_unsettled(FILE *out, const struct mm_node_record *node)
{
	time_t saved = (time_t)node->saved_time;
	struct tm local;
	char when[32];

	if (!node->settled && localtime_r(&saved, &local) &&
	    strftime(when, sizeof(when), "%F %T", &local))
		mm_line(out, "  as of %s, when it was still running on %s", when, node->name);
}

static struct mm_phrase headline_of(const struct mm_job_record *job)
{
	struct mm_phrase line;
	bool running = job->end_time == MM_UNKNOWN;
	uint64_t borrowed_bytes = mm_node_borrowed_bytes(job->nodes, job->peak.bytes);
	struct mm_phrase attempt = { "" };
	struct mm_phrase coverage =
		coverage_of(running ? job->node_count : job->reported_nodes, job->facts.node_count);

	if (mm_known_or(job->facts.restart_count, 0) > 0)
		MM_FORMAT(attempt.text, " (restart %" PRIu64 ")", job->facts.restart_count);
	/* A node with fewer CPUs has a smaller request. */
	if (job->borrowed_bytes > borrowed_bytes)
		MM_APPEND(coverage.text, " (another borrowed %s)",
			  mm_size_human(job->borrowed_bytes).text);
	MM_APPEND(coverage.text, "%s", mm_phrase_typed(job).text);
	if (job->facts.array_task_id != MM_UNKNOWN)
		MM_APPEND(coverage.text, " (array member %s)", mm_job_name_of(&job->facts).text);
	MM_FORMAT(line.text, "job %" PRIu64 "%s%s %s on %s%s", job->facts.job_id, attempt.text,
		  running ? " so far:" : "",
		  say_peak(job->peak.bytes, job->request_bytes, borrowed_bytes).text,
		  job->nodes[0].name, coverage.text);
	return line;
}

static void print_advice(FILE *out, const struct mm_job_record *job)
{
	mm_report_restarts(job, out);
	if (!mm_report_retry(job, out) && (job->reported_nodes > 0 || job->ran_out || job->starved))
		mm_report_next_time(job, out);
}

/* Returns whether it fitted. */
static bool add_to_line(struct mm_phrase *line, const char *text)
{
	bool fits = strlen(line->text) + strlen("; ") + strlen(text) <= LINE_WIDTH;

	if (fits)
		MM_APPEND(line->text, "; %s", text);
	return fits;
}

/* For an output that has no room for another line. */
static void add_commands_to_line(struct mm_phrase *line, const struct mm_node_record *node)
{
	const struct mm_command *top = mm_node_peak_command(node);
	struct mm_phrase commands =
		mm_phrase_peak_commands(node, mm_sub_sat(LINE_WIDTH, strlen(line->text) + 2));

	if (*commands.text && !add_to_line(line, commands.text) && top)
		MM_APPEND(line->text, "; largest: %s", top->name);
}

/* Only a record that came from the store can be found there again. */
static struct mm_phrase pointer_to_details(const struct mm_job_record *job)
{
	struct mm_phrase details = { "" };

	if (job->nodes[0].source && job->end_time != MM_UNKNOWN)
		MM_FORMAT(details.text, "details: mem-model report %s",
			  mm_job_name_of(&job->facts).text);
	return details;
}

void mm_report_short_job(const struct mm_job_record *job, bool has_step_line, FILE *out)
{
	const struct mm_note_subject subject = { .job = job,
						 .peak = &job->peak,
						 .oom_kills = job->oom_kills,
						 .ran_out = job->ran_out,
						 .outgrew = job->outgrew,
						 .has_step_line = has_step_line };
	uint64_t room = mm_report_notes(&subject, NULL);
	struct mm_phrase headline = headline_of(job);
	struct mm_phrase commands = mm_phrase_peak_commands(job->nodes, LINE_WIDTH - 2);
	struct mm_phrase details = pointer_to_details(job);
	bool has_command_line = room > 0 && *commands.text;
	struct mm_phrase second;

	MM_FORMAT(second.text, "  %s", commands.text);
	if (room == 0)
		add_commands_to_line(&headline, job->nodes);
	else if (room == 1 && has_command_line && *details.text &&
		 !add_to_line(&second, details.text))
		add_to_line(&headline, details.text);
	mm_line(out, "%s", headline.text);
	if (has_command_line)
		mm_line(out, "%s", second.text);
	mm_report_main_profile(job, NULL, out);
	mm_report_notes(&subject, out);
	print_advice(out, job);
	if (room > has_command_line)
		mm_report_caution(details, out);
}

void mm_report_job(const struct mm_job_record *job, enum mm_audience audience, FILE *out)
{
	const char *not_lowered = mm_job_submission(job)->retry.not_lowered;

	mm_line(out, "%s", headline_of(job).text);
	mm_report_caution(mm_phrase_peak_commands(job->nodes, LINE_WIDTH - 2), out);
	mm_report_main_profile(job, NULL, out);
	mm_report_heavy_stage(job, out);
	print_parts(out, &job->peak);
	print_spread(out, job);
	mm_report_caution(mm_phrase_missing_nodes(job), out);
	mm_report_caution(mm_phrase_huge_pages(&job->nodes[0]), out);
	print_disagreement(out, &job->nodes[0]);
	print_age_if_unsettled(out, &job->nodes[0]);
	if (*not_lowered)
		mm_line(out, "  auto did not lower the request, since %s", not_lowered);
	if (job->ran_out)
		mm_report_caution(mm_phrase_out_of_memory(job->oom_kills, job->outgrew), out);
	mm_report_findings(job, NULL, audience, out);
	if (job->end_time != MM_UNKNOWN && !job->is_continued && !mm_job_is_retried(job))
		mm_report_saving(job->memory_time, out);
	print_advice(out, job);
}

void mm_report_stored_step(const struct mm_job_record *job, const char *step, FILE *out)
{
	struct mm_step_total total = mm_step_total_of(job, step);
	struct mm_phrase coverage = coverage_of(total.node_count, total.node_count);

	/* A record does not say which nodes a step had, so any that is missing may be one. */
	if (job->node_count < job->facts.node_count && strcmp(step, "batch") != 0)
		MM_APPEND(coverage.text, "; nodes that have not reported may be higher");
	mm_line(out, "step %" PRIu64 ".%s %s on %s%s", job->facts.job_id, step,
		say_step_peak(total.highest_node, &total.highest, total.highest.peak_bytes).text,
		total.highest_node->name, coverage.text);
	mm_report_main_profile(job, step, out);
	if (total.oom_kills > 0)
		mm_report_caution(mm_phrase_out_of_memory(total.oom_kills, job->outgrew), out);
	mm_report_findings(job, step, MM_FOR_READER, out);
}

static void print_step_headline(const struct mm_step_view *view, FILE *out)
{
	struct mm_phrase peak = say_step_peak(view->node, view->step, view->peak->bytes);

	if (view->node_count > 1)
		mm_line(out, "step %" PRIu64 ".%s on %s alone: %s; its other nodes may be higher",
			view->node->job.job_id, view->step->step, view->node->name, peak.text);
	else
		mm_line(out, "step %" PRIu64 ".%s %s on %s", view->node->job.job_id,
			view->step->step, peak.text, view->node->name);
}

void mm_report_step(const struct mm_step_view *view, enum mm_audience audience, FILE *out)
{
	print_step_headline(view, out);
	if (audience == MM_FOR_OUTPUT)
		return;
	mm_report_caution(mm_phrase_peak_range(view->peak), out);
	if (view->step->oom_kills > 0)
		mm_report_caution(mm_phrase_out_of_memory(view->step->oom_kills, view->outgrew),
				  out);
}

static void print_step_advice(const struct mm_step_view *view, const struct mm_job_record *job,
			      FILE *out)
{
	const struct mm_evidence evidence = {
		.peak_bytes = mm_max(view->peak->likely_bytes[1], view->least_request_bytes),
		.request_bytes = view->step->request_bytes,
		.ran_out = view->outgrew,
		.keep_request = view->node_count > 1 || view->failed || view->step->oom_kills > 0 ||
				view->node->rereads || view->node->signalled ||
				*view->node->sizer.source,
		.reused_file_bytes = view->reused_file_bytes,
		.starved_file_bytes = mm_known_or(view->node->files_bytes, 0),
		.floor_bytes = view->floor_bytes,
	};
	const struct mm_advice advice = mm_advise(&evidence);
	struct mm_remedies remedies = mm_remedies_of(job, view->step->step);
	struct mm_phrase remark;

	if (advice.bytes != MM_UNKNOWN && advice.bytes > view->node->request_bytes)
		MM_APPEND(remedies.limits.text, ", in a job with at least that much");
	remark = remedies.limits;
	if (view->step->oom_kills > 0)
		remark = mm_phrase_after_kill(job, &remedies, view->outgrew);
	else if (view->failed)
		MM_APPEND(remark.text, " (%s)", mm_phrase_ending(&view->ending).text);
	else if (advice.basis == MM_BY_REQUEST && *view->node->sizer.source)
		MM_APPEND(
			remark.text, " (%s)",
			mm_phrase_held(&(struct mm_job_advice){ .sizer = view->node->sizer }).text);
	else if (advice.basis == MM_BY_FILES)
		MM_APPEND(remark.text, "%s",
			  mm_phrase_room_for_files(view->reused_file_bytes).text);
	if (view->node_count > 1 && view->step->oom_kills == 0)
		MM_APPEND(remark.text, "; more, if another node ran out of memory");
	if (advice.bytes == MM_UNKNOWN)
		mm_line(out, "  next time: no advice%s", remark.text);
	else
		mm_line(out, "  next time: %ssrun --mem=%s%s",
			view->node_count > 1 ? "at least " : "", mm_size_option(advice.bytes).text,
			remark.text);
}

void mm_report_lone_step(const struct mm_step_view *view, enum mm_audience audience, FILE *out)
{
	struct mm_node_record node = *view->node;
	const struct mm_job_record job = mm_job_record_of(&node);
	const struct mm_note_subject subject = { .job = &job,
						 .step = view->step->step,
						 .peak = view->peak,
						 .oom_kills = view->step->oom_kills,
						 .ran_out = view->step->oom_kills > 0,
						 .outgrew = view->outgrew };

	print_step_headline(view, out);
	mm_report_main_profile(&job, subject.step, out);
	if (audience == MM_FOR_OUTPUT) {
		mm_report_notes(&subject, out);
	} else {
		print_parts(out, view->peak);
		if (subject.ran_out)
			mm_report_caution(mm_phrase_out_of_memory(subject.oom_kills, view->outgrew),
					  out);
		mm_report_findings(&job, subject.step, audience, out);
	}
	print_step_advice(view, &job, out);
}
