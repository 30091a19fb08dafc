#include "report/summary.h"

#include "core/advice.h"
#include "core/text.h"
#include "record/missing.h"
#include "record/step.h"
#include "report/next-time.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define MOST_NAMED_NODES 8

static void print_headline(FILE *out, const char *subject, uint64_t peak_bytes,
			   uint64_t request_bytes, const char *node, const char *coverage)
{
	struct mm_phrase share = { "" };

	if (request_bytes != MM_UNKNOWN && request_bytes > 0)
		MM_FORMAT(share.text, " of %s requested (%.0f%%)",
			  mm_size_human(request_bytes).text,
			  100 * (double)peak_bytes / (double)request_bytes);
	mm_line(out, "%s peak %s%s on %s%s", subject, mm_size_human(peak_bytes).text, share.text,
		node, coverage);
}

static struct mm_phrase optional_part(const char *name, uint64_t bytes)
{
	struct mm_phrase part = { "" };

	if (bytes >= MM_MIB)
		MM_FORMAT(part.text, ", %s %s", name, mm_size_human(bytes).text);
	return part;
}

static void print_doubt(FILE *out, const struct mm_peak *peak)
{
	struct mm_phrase cause = { "a brief spike could not be told from page cache" };

	if (peak->lazy_bytes > mm_peak_tolerance_bytes(peak->bytes))
		MM_FORMAT(cause.text, "%s had been freed with MADV_FREE, and counts as used again",
			  mm_size_human(peak->lazy_bytes).text);
	if (mm_peak_in_doubt(peak))
		mm_line(out, "  %s: the true peak is between %s and %s", cause.text,
			mm_size_human(peak->range_bytes[0]).text,
			mm_size_human(peak->range_bytes[1]).text);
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
	print_doubt(out, peak);
}

static void print_huge_pages(FILE *out, const struct mm_node_record *node)
{
	struct mm_size_text size = mm_size_human(mm_known_or(node->hugetlb_bytes, 0));

	if (mm_known_or(node->hugetlb_bytes, 0) == 0)
		return;
	if (node->hugetlb_counted)
		mm_line(out, "  huge pages (hugetlbfs): %s, counted as private memory", size.text);
	else
		mm_line(out,
			"  huge pages (hugetlbfs): up to %s more, which this node does not count "
			"against --mem",
			size.text);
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
	    virtual_bytes > mm_known_or(node->request_bytes, 0))
		MM_APPEND(sums.text, "%svirtual sizes add up to %s, mostly unused address space",
			  *sums.text ? "; " : "", mm_size_human(virtual_bytes).text);
	if (*sums.text)
		mm_line(out, "  other tools may say more: %s", sums.text);
}

static void print_out_of_memory(FILE *out, uint64_t kills, bool outgrew)
{
	if (!outgrew)
		mm_line(out,
			"  out of memory: the node ran out and killed %" PRIu64 " %s, though the "
			"job was within its request",
			kills, kills == 1 ? "process" : "processes");
	else if (kills == 0)
		mm_line(out,
			"  out of memory: an allocation failed, so it needed more than this peak");
	else
		mm_line(out,
			"  out of memory: %" PRIu64 " %s killed, so it needed more than this peak",
			kills, kills == 1 ? "process was" : "processes were");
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
			  mm_say_who(task->step, task->rank).text, job->highest_task_node->name,
			  mm_size_human(task->peak_bytes).text);
	mm_line(out, "  nodes: highest %s (%s), median %s, lowest %s (%s)%s",
		mm_size_human(job->peak.bytes).text, job->nodes[0].name,
		mm_size_human(job->median_peak_bytes).text,
		mm_size_human(job->lowest_peak_bytes).text, job->nodes[job->node_count - 1].name,
		rank.text);
}

struct absentees {
	struct mm_phrase names;
	size_t count;
};

static void note_absentee(const char *name, void *data)
{
	struct absentees *all = data;

	if (all->count++ < MOST_NAMED_NODES)
		MM_APPEND(all->names.text, "%s%.28s", all->count > 1 ? ", " : "", name);
}

static void print_missing(FILE *out, const struct mm_job_record *job)
{
	struct absentees all = { 0 };

	if (job->end_time == MM_UNKNOWN || !mm_each_missing_node(job, note_absentee, &all) ||
	    all.count == 0)
		return;
	if (all.count > MOST_NAMED_NODES)
		mm_line(out, "  no report from %s and %zu more", all.names.text,
			all.count - MOST_NAMED_NODES);
	else
		mm_line(out, "  no report from %s", all.names.text);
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

void mm_report_job(const struct mm_job_record *job, enum mm_audience audience, FILE *out)
{
	bool running = job->end_time == MM_UNKNOWN;
	struct mm_phrase subject;
	struct mm_phrase attempt = { "" };
	struct mm_phrase coverage =
		coverage_of(running ? job->node_count : job->reported_nodes, job->facts.node_count);

	if (mm_known_or(job->facts.restart_count, 0) > 0)
		MM_FORMAT(attempt.text, " (restart %" PRIu64 ")", job->facts.restart_count);
	MM_FORMAT(subject.text, "job %" PRIu64 "%s%s", job->facts.job_id, attempt.text,
		  running ? " so far:" : "");
	if (job->facts.array_task_id != MM_UNKNOWN)
		MM_APPEND(coverage.text, " (array member %s)", mm_job_name_of(&job->facts).text);
	print_headline(out, subject.text, job->peak.bytes, job->request_bytes, job->nodes[0].name,
		       coverage.text);
	print_parts(out, &job->peak);
	print_spread(out, job);
	print_missing(out, job);
	print_huge_pages(out, &job->nodes[0]);
	print_disagreement(out, &job->nodes[0]);
	print_age_if_unsettled(out, &job->nodes[0]);
	if (job->ran_out)
		print_out_of_memory(out, job->oom_kills, job->outgrew);
	mm_report_findings(job, NULL, audience, out);
	if (job->reported_nodes > 0 || job->ran_out || job->starved)
		mm_report_next_time(job, out);
}

static void print_step_headline(const struct mm_step_view *view, FILE *out)
{
	struct mm_phrase subject;

	MM_FORMAT(subject.text, "step %" PRIu64 ".%s", view->node->job.job_id, view->step->step);
	print_headline(out, subject.text, view->peak->bytes, view->step->request_bytes,
		       view->node->name, coverage_of(1, view->node_count).text);
}

void mm_report_stored_step(const struct mm_job_record *job, const char *step, FILE *out)
{
	struct mm_step_total total = mm_step_total_of(job, step);
	struct mm_phrase subject;

	MM_FORMAT(subject.text, "step %" PRIu64 ".%s", job->facts.job_id, step);
	print_headline(out, subject.text, total.highest.peak_bytes, total.highest.request_bytes,
		       total.highest_node->name,
		       coverage_of(total.node_count, total.node_count).text);
	if (total.oom_kills > 0)
		print_out_of_memory(out, total.oom_kills, job->outgrew);
	mm_report_findings(job, step, MM_FOR_READER, out);
}

void mm_report_step(const struct mm_step_view *view, FILE *out)
{
	print_step_headline(view, out);
	print_doubt(out, view->peak);
	if (view->step->oom_kills > 0)
		print_out_of_memory(out, view->step->oom_kills, view->outgrew);
}

static void print_step_advice(const struct mm_step_view *view, FILE *out)
{
	const struct mm_evidence evidence = {
		.peak_bytes = mm_max(view->peak->likely_bytes[1], view->least_request_bytes),
		.request_bytes = view->step->request_bytes,
		.ran_out = view->outgrew,
		.keep_request = view->node_count > 1 || view->failed || view->step->oom_kills > 0 ||
				view->node->rereads || view->node->signalled,
		.reused_file_bytes = view->reused_file_bytes,
		.starved_file_bytes = mm_known_or(view->node->files_bytes, 0),
		.floor_bytes = view->floor_bytes,
	};
	const struct mm_advice advice = mm_advise(&evidence);
	struct mm_phrase remark =
		mm_say_room_for_files(advice.basis == MM_BY_FILES ? view->reused_file_bytes : 0);

	if (view->failed && view->step->oom_kills == 0)
		MM_FORMAT(remark.text, " (%s)", mm_say_ending(&view->ending).text);
	if (advice.bytes == MM_UNKNOWN)
		mm_line(out, "  next time: no advice%s", remark.text);
	else
		mm_line(out, "  next time: %ssrun --mem=%s%s",
			view->node_count > 1 ? "at least " : "", mm_size_option(advice.bytes).text,
			remark.text);
}

void mm_report_lone_step(const struct mm_step_view *view, FILE *out)
{
	struct mm_node_record node = *view->node;
	struct mm_job_record job = mm_job_record_of(&node);

	print_step_headline(view, out);
	print_parts(out, view->peak);
	if (view->step->oom_kills > 0)
		print_out_of_memory(out, view->step->oom_kills, view->outgrew);
	mm_report_findings(&job, view->step->step, MM_FOR_OUTPUT, out);
	print_step_advice(view, out);
}
