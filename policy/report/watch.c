#include "report/watch.h"

#include "base/text.h"
#include "base/units.h"
#include "record/totals.h"
#include "report/charts.h"
#include "report/details.h"
#include "report/notes.h"
#include "report/profiles.h"
#include "report/retry.h"

#include <inttypes.h>
#include <time.h>

#define MAX_NODE_LINES 8
#define LIST_WIDTH 68

/* "258 MiB of 1.0 GiB (25%), borrowing 58 MiB" */
static struct mm_phrase say_need(const struct mm_node_record *node)
{
	uint64_t limit_bytes = mm_node_limit_bytes(node);
	uint64_t borrowed_bytes = mm_node_borrowed_bytes(node, node->current.need_bytes);
	struct mm_phrase phrase;

	if (node->current.need_bytes == MM_UNKNOWN) {
		MM_COPY(phrase.text, node->end_time == MM_UNKNOWN ? "not reported" : "ended");
		return phrase;
	}
	MM_COPY(phrase.text, mm_size_human(node->current.need_bytes).text);
	if (limit_bytes != MM_UNLIMITED && limit_bytes > 0)
		MM_APPEND(phrase.text, " of %s (%.0f%%)", mm_size_human(limit_bytes).text,
			  100 * (double)node->current.need_bytes / (double)limit_bytes);
	if (borrowed_bytes > 0)
		MM_APPEND(phrase.text, ", borrowing %s", mm_size_human(borrowed_bytes).text);
	return phrase;
}

static struct mm_phrase say_age(const struct mm_node_record *node, uint64_t now_time)
{
	uint64_t seconds = mm_sub_sat(now_time, node->saved_time);
	struct mm_phrase phrase = { "live" };

	if (!node->is_live || seconds > 3)
		MM_FORMAT(phrase.text, "as of %s ago", mm_phrase_seconds(seconds).text);
	return phrase;
}

/* Empty unless it grows steadily. */
static struct mm_phrase say_growth(const struct mm_node_record *node, uint64_t now_time)
{
	uint64_t seconds = mm_node_seconds_left(node, now_time);
	struct mm_phrase phrase = { "" };

	if (node->current.bytes_per_hour != MM_UNKNOWN)
		MM_FORMAT(phrase.text, "growing by %s",
			  mm_phrase_rate((double)node->current.bytes_per_hour / 3600).text);
	if (seconds != MM_UNKNOWN)
		MM_APPEND(phrase.text, "; at that rate, full in about %s",
			  mm_phrase_seconds(mm_max(seconds, 1)).text);
	return phrase;
}

static struct mm_phrase say_job(const struct mm_job_record *job)
{
	struct mm_phrase phrase;

	MM_FORMAT(phrase.text, "job %s", mm_job_name_of(&job->facts).text);
	if (*job->facts.job_name)
		MM_APPEND(phrase.text, " (%s)", job->facts.job_name);
	return phrase;
}

static struct mm_phrase say_end(const struct mm_job_record *job)
{
	struct mm_phrase phrase;

	if (job->taken_back)
		MM_FORMAT(phrase.text, "was %s", mm_phrase_take_back(job).text);
	else
		MM_FORMAT(phrase.text, "has ended (%s), with a peak of %s",
			  mm_job_state_words[job->state], mm_size_human(job->peak.bytes).text);
	MM_APPEND(phrase.text, "; see mem-model report %s", mm_job_name_of(&job->facts).text);
	return phrase;
}

static void print_ranks(const struct mm_job_record *job, FILE *out)
{
	struct mm_rank_need largest[MM_CURRENT_RANKS] = { 0 };
	const char *nodes[MM_CURRENT_RANKS] = { 0 };

	for (size_t i = 0; i < job->node_count * MM_CURRENT_RANKS; i++) {
		const struct mm_node_record *node = &job->nodes[i / MM_CURRENT_RANKS];
		const struct mm_rank_need *rank = &node->current.ranks[i % MM_CURRENT_RANKS];
		size_t at = mm_ranks_keep_largest(largest, MM_CURRENT_RANKS, rank->step, rank->rank,
						  rank->need_bytes);

		for (size_t k = MM_CURRENT_RANKS; k-- > at;)
			nodes[k] = k > at ? nodes[k - 1] : node->name;
	}
	for (size_t i = 0; i < MM_CURRENT_RANKS && nodes[i]; i++)
		mm_line(out, "  %-9s %s on %s, %s", i == 0 ? "ranks:" : "",
			mm_phrase_who(largest[i].step, largest[i].rank).text, nodes[i],
			mm_size_human(largest[i].need_bytes).text);
}

static void print_nodes(const struct mm_job_record *job, uint64_t now_time, FILE *out)
{
	uint64_t node_count = mm_known_or(job->facts.node_count, job->node_count);

	if (mm_max(node_count, job->node_count) < 2)
		return;
	for (size_t i = 0; i < mm_min(job->node_count, MAX_NODE_LINES); i++)
		mm_line(out, "  %-9s %s %s, peak %s, %s", i == 0 ? "nodes:" : "",
			job->nodes[i].name, say_need(&job->nodes[i]).text,
			mm_size_human(job->nodes[i].peak.bytes).text,
			say_age(&job->nodes[i], now_time).text);
	if (job->node_count > MAX_NODE_LINES)
		mm_line(out, "  %-9s and %zu with lower peaks, which --json lists", "",
			job->node_count - MAX_NODE_LINES);
	if (node_count > job->node_count)
		mm_line(out, "  %-9s and %" PRIu64 " with no figures yet", "",
			node_count - job->node_count);
}

void mm_report_watch(const struct mm_job_record *job, uint64_t now_time, bool with_chart, FILE *out)
{
	const struct mm_node_record *node = mm_job_fullest_node(job);
	struct mm_phrase commands = mm_phrase_running_commands(node, LIST_WIDTH);
	struct mm_phrase growth = say_growth(node, now_time);

	if (job->end_time != MM_UNKNOWN) {
		mm_line(out, "%s %s", say_job(job).text, say_end(job).text);
		return;
	}
	mm_line(out, "%s on %s%s, %s", say_job(job).text, node->name,
		job->node_count > 1 ? " (its fullest node)" : "", say_age(node, now_time).text);
	mm_line(out, "  need:     %s; peak so far %s", say_need(node).text,
		mm_size_human(job->peak.bytes).text);
	if (node->current.need_bytes != MM_UNKNOWN)
		mm_line(out, "  trend:    %s", *growth.text ? growth.text : "no steady growth");
	if (*commands.text)
		mm_line(out, "  commands: %s", commands.text);
	print_ranks(job, out);
	print_nodes(job, now_time, out);
	if (job->ran_out)
		mm_report_caution(mm_phrase_out_of_memory(job->oom_kills, job->outgrew), out);
	mm_report_current_profiles(job, out);
	if (with_chart)
		mm_report_timeline(job, out);
}

void mm_report_watch_line(const struct mm_job_record *job, uint64_t now_time, FILE *out)
{
	const struct mm_node_record *node = mm_job_fullest_node(job);
	struct mm_phrase commands = mm_phrase_running_commands(node, LIST_WIDTH);
	struct mm_phrase growth = say_growth(node, now_time);
	struct mm_profile_line profile = mm_profile_current_line(job);
	char clock[16] = "";
	struct tm local;

	if (localtime_r(&(time_t){ (time_t)now_time }, &local))
		strftime(clock, sizeof(clock), "%T", &local);
	if (job->end_time != MM_UNKNOWN)
		mm_line(out, "%s %s %s", clock, say_job(job).text, say_end(job).text);
	else
		mm_line(out, "%s %s on %s, %s: %s, peak %s%s%s%s%s%s%s", clock, say_job(job).text,
			node->name, say_age(node, now_time).text, say_need(node).text,
			mm_size_human(job->peak.bytes).text, *commands.text ? "; " : "",
			commands.text, *growth.text ? "; " : "", growth.text,
			*profile.text ? "; " : "", profile.text);
}
