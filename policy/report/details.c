#include "report/details.h"

#include "base/text.h"
#include "base/units.h"
#include "record/commands.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAMED 3
#define TINY_JOB_BYTES (16 * MM_MIB)

struct entry {
	const char *name; /* NULL for what was not seen */
	uint64_t bytes;
	uint64_t process_count;
};

static int largest_first(const void *left, const void *right)
{
	return mm_compare(((const struct entry *)right)->bytes,
			  ((const struct entry *)left)->bytes);
}

static struct mm_phrase describe(const struct entry *entry)
{
	struct mm_phrase phrase;

	if (!entry->name)
		MM_FORMAT(phrase.text, "%s not seen (probably brief)",
			  mm_size_human(entry->bytes).text);
	else if (entry->process_count > 1)
		MM_FORMAT(phrase.text, "%s (%" PRIu64 " processes) %s", entry->name,
			  entry->process_count, mm_size_human(entry->bytes).text);
	else
		MM_FORMAT(phrase.text, "%s %s", entry->name, mm_size_human(entry->bytes).text);
	return phrase;
}

/*
 * Leaves out those under a twentieth of the largest. A close second is named even if it is too
 * wide.
 */
static void append_largest(struct mm_phrase *phrase, struct entry *entries, size_t count,
			   size_t width)
{
	qsort(entries, count, sizeof(*entries), largest_first);
	for (size_t i = 0; i < mm_min(count, MAX_NAMED); i++) {
		struct mm_phrase part = describe(&entries[i]);
		bool is_needed = i == 0 || (i == 1 && entries[i].bytes > entries[0].bytes / 2);

		if (entries[i].bytes <= entries[0].bytes / 20 ||
		    (!is_needed && strlen(phrase->text) + strlen(", ") + strlen(part.text) > width))
			break;
		MM_APPEND(phrase->text, "%s%s", i > 0 ? ", " : "", part.text);
	}
}

struct mm_phrase mm_phrase_peak_commands(const struct mm_node_record *node, size_t width)
{
	uint64_t unseen_bytes =
		mm_commands_unseen_bytes(node->commands, node->command_count, node->peak.bytes);
	struct entry entries[MM_MAX_COMMANDS + 1];
	struct mm_phrase phrase = { "" };
	size_t count = 0;

	if (node->peak_elapsed_ms == MM_UNKNOWN || node->peak.bytes < TINY_JOB_BYTES)
		return phrase;
	for (; count < node->command_count; count++)
		entries[count] = (struct entry){ node->commands[count].name,
						 node->commands[count].at_peak_bytes,
						 node->commands[count].at_peak_process_count };
	if (!mm_node_peak_command(node) ||
	    unseen_bytes > mm_command_tolerance_bytes(node->peak.bytes))
		entries[count++] = (struct entry){ NULL, unseen_bytes, 0 };
	MM_FORMAT(phrase.text, "peak at %s: ", mm_phrase_duration(node->peak_elapsed_ms).text);
	append_largest(&phrase, entries, count, width);
	return phrase;
}

struct mm_phrase mm_phrase_running_commands(const struct mm_node_record *node, size_t width)
{
	struct entry entries[MM_MAX_COMMANDS];
	struct mm_phrase phrase = { "" };

	for (size_t i = 0; i < node->command_count; i++)
		entries[i] = (struct entry){ node->commands[i].name, node->commands[i].need_bytes,
					     node->commands[i].running_process_count };
	append_largest(&phrase, entries, node->command_count, width);
	return phrase;
}

static bool runs_at(const struct mm_command *command, uint64_t time_ms)
{
	for (size_t i = 0; i < command->span_count; i++)
		if (time_ms >= command->spans_ms[i][0] && time_ms <= command->spans_ms[i][1])
			return true;
	return false;
}

static uint64_t running_ms(const struct mm_command *command)
{
	uint64_t sum_ms = 0;

	for (size_t i = 0; i < command->span_count; i++)
		sum_ms += mm_sub_sat(command->spans_ms[i][1], command->spans_ms[i][0]);
	return sum_ms;
}

/*
 * The job's highest need while the command was not running. A command's start and end are less
 * exact than the timeline, so a point must have both its neighbours outside too.
 */
static uint64_t need_without_bytes(const struct mm_node_record *node,
				   const struct mm_command *command)
{
	const struct mm_timeline *timeline = &node->traces[0].timeline;
	uint64_t bytes = 0;

	for (size_t i = 0; i < timeline->count; i++) {
		struct mm_level level = mm_timeline_at(timeline, i);

		if (!runs_at(command, level.time_ms) &&
		    !runs_at(command, mm_timeline_at(timeline, mm_sub_sat(i, 1)).time_ms) &&
		    !runs_at(command,
			     mm_timeline_at(timeline, mm_min(i + 1, timeline->count - 1)).time_ms))
			bytes = mm_max(bytes, mm_level_bytes(level));
	}
	for (size_t i = 0; i < node->command_count; i++)
		if (&node->commands[i] != command)
			bytes = mm_max(bytes, node->commands[i].peak_bytes);
	return bytes;
}

void mm_report_heavy_stage(const struct mm_job_record *job, FILE *out)
{
	const struct mm_node_record *node = &job->nodes[0];
	const struct mm_command *top = mm_node_peak_command(node);
	const struct mm_timeline *timeline = node->trace_count ? &node->traces[0].timeline : NULL;
	uint64_t length_ms;
	uint64_t rest_bytes;

	if (!top || top->process_count == 0 || node->details_start_time > 0 || !timeline ||
	    timeline->count == 0 || job->state != MM_JOB_COMPLETED ||
	    node->peak.bytes < 4 * TINY_JOB_BYTES)
		return;
	length_ms = mm_timeline_at(timeline, timeline->count - 1).time_ms;
	rest_bytes = mm_max(need_without_bytes(node, top),
			    mm_sub_sat(node->peak.bytes, top->at_peak_bytes));
	if (job->node_count > 1)
		rest_bytes = mm_max(rest_bytes, job->nodes[1].peak.bytes);
	if (node->command_count < 2 || rest_bytes > node->peak.bytes / 2 ||
	    running_ms(top) > length_ms / 3 * 2)
		return;
	mm_line(out,
		"  one stage makes this job large: %s, for %s of %s; the rest needs about %s, so "
		"that stage could be a job of its own",
		top->name, mm_phrase_duration(running_ms(top)).text,
		mm_phrase_duration(length_ms).text, mm_size_human(rest_bytes).text);
}

static void report_workers(const struct mm_node_record *node, const struct mm_command *command,
			   FILE *out)
{
	const struct mm_worker_split *workers = &command->workers;
	uint64_t fewer = workers->count / 2;
	uint64_t bytes = mm_command_peak_with_bytes(command, fewer);
	bool is_parents_peak = bytes > workers->shared_bytes + fewer * workers->each_bytes +
					       mm_command_tolerance_bytes(bytes);

	/* A shell's subshells are forks too. */
	if (fewer == 0 || command->peak_bytes < TINY_JOB_BYTES)
		return;
	/* Workers that were killed had not finished growing. */
	mm_line(out, "  %s: %s shared + %" PRIu64 " workers x %s; with %" PRIu64 " %s, %s %s%s",
		command->name, mm_size_human(workers->shared_bytes).text, workers->count,
		mm_size_human(workers->each_bytes).text, fewer, fewer == 1 ? "worker" : "workers",
		node->ran_out ? "at least" : "about", mm_size_human(bytes).text,
		node->ran_out	? " (as far as they had got at the kill)" :
		is_parents_peak ? ", which it also needs without them" :
				  "");
}

void mm_report_commands(const struct mm_job_record *job, size_t most, FILE *out)
{
	const struct mm_node_record *node = &job->nodes[0];
	size_t count = mm_min(node->command_count, most);

	if (count > 0)
		mm_line(out, "  %10s %9s %9s %9s  command on %s", "peak", "processes", "start",
			"end", node->name);
	for (const struct mm_command *command = node->commands; command < node->commands + count;
	     command++) {
		char processes[24] = "-";

		if (command->process_count > 0)
			MM_FORMAT(processes, "%" PRIu64, command->process_count);
		mm_line(out, "  %10s %9s %9s %9s  %s", mm_size_human(command->peak_bytes).text,
			processes, mm_phrase_duration(mm_command_start_ms(command)).text,
			command->need_bytes > 0 ?
				"running" :
				mm_phrase_duration(mm_command_end_ms(command)).text,
			command->name);
	}
	if (count < node->command_count)
		mm_line(out, "  and %zu smaller commands", node->command_count - count);
	for (size_t i = 0; i < count; i++)
		report_workers(node, &node->commands[i], out);
}

struct page {
	FILE *out;
	size_t most;
	size_t wanted;
};

static bool has_room(struct page *page)
{
	return ++page->wanted <= page->most;
}

static void finish(const struct page *page, uint64_t job_id)
{
	if (page->wanted > page->most)
		mm_line(page->out, "  and %zu more lines: see mem-model report %" PRIu64,
			page->wanted - page->most, job_id);
}

static struct mm_size_text size_or(uint64_t bytes, const char *otherwise)
{
	struct mm_size_text size;

	if (bytes != MM_UNKNOWN)
		return mm_size_human(bytes);
	MM_COPY(size.text, otherwise);
	return size;
}

static void list_tasks(struct page *page, const struct mm_node_record *node, const char *step,
		       int indent)
{
	for (size_t i = 0; i < node->task_count; i++) {
		const struct mm_task_record *task = &node->tasks[i];

		if (strcmp(task->step, step) == 0 && has_room(page))
			mm_line(page->out, "%*stask %" PRIu64 ": peak %s", indent, "", task->rank,
				size_or(task->peak_bytes, "unknown (no cgroup of its own)").text);
	}
}

static void list_node(struct page *page, const struct mm_node_record *node)
{
	uint64_t borrowed_bytes = mm_node_borrowed_bytes(node, node->peak.bytes);
	struct mm_phrase loan = { "" };

	if (borrowed_bytes > 0)
		MM_FORMAT(loan.text, " (%s borrowed%s)", mm_size_human(borrowed_bytes).text,
			  *node->taken_back ? " and taken back" : "");
	if (has_room(page))
		mm_line(page->out, "  node %s: peak %s%s, memory.high %s, memory.max %s",
			node->name, mm_size_human(node->peak.bytes).text, loan.text,
			size_or(node->limits.high_bytes, "none").text,
			size_or(node->limits.max_bytes, "none").text);
	for (size_t i = 0; i < node->step_count; i++) {
		const struct mm_step_record *step = &node->steps[i];

		if (has_room(page))
			mm_line(page->out, "    step %s: peak %s%s", step->step,
				mm_size_human(step->peak_bytes).text,
				step->oom_kills ? ", out of memory" : "");
		list_tasks(page, node, step->step, 6);
	}
	if ((node->omitted_steps || node->omitted_tasks) && has_room(page))
		mm_line(page->out,
			"    %" PRIu64 " smaller steps and %" PRIu64
			" smaller tasks were not recorded",
			node->omitted_steps, node->omitted_tasks);
}

void mm_report_details(const struct mm_job_record *job, size_t most, FILE *out)
{
	struct page page = { out, most, 0 };

	for (size_t i = 0; i < job->node_count; i++)
		list_node(&page, &job->nodes[i]);
	finish(&page, job->facts.job_id);
}

void mm_report_tasks(const struct mm_node_record *node, const char *step, size_t most, FILE *out)
{
	struct page page = { out, most, 0 };

	list_tasks(&page, node, step, 2);
	finish(&page, node->job.job_id);
}
