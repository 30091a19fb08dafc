#include "report/details.h"

#include "core/text.h"

#include <inttypes.h>
#include <string.h>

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
	if (has_room(page))
		mm_line(page->out, "  node %s: peak %s, memory.high %s, memory.max %s", node->name,
			mm_size_human(node->peak.bytes).text,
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
