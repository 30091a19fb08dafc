#include "report/plot.h"

#include "base/text.h"
#include "record/totals.h"

#include <stdlib.h>
#include <string.h>

/* A limit more than this many times the peak is not drawn: it would flatten the timeline. */
#define MAX_HEADROOM 2

struct unit {
	const char *name;
	uint64_t size;
	double steps[22]; /* ends with 0 */
};

#define SIZE_STEPS 1, 2, 3, 4, 5, 10, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 250, 300, 400

static const struct scale {
	size_t count;
	struct unit units[4];
} scales[] = {
	[MM_SIZES] = { 3,
		       { { "MiB", MM_MIB, { SIZE_STEPS } },
			 { "GiB", MM_GIB, { 0.5, SIZE_STEPS } },
			 { "TiB", MM_TIB, { 0.5, SIZE_STEPS } } } },
	[MM_TIMES] = { 4,
		       { { "s", 1000, { 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30 } },
			 { "min", 60000, { 1, 2, 5, 10, 15, 30 } },
			 { "h", 3600000, { 1, 2, 3, 6, 12 } },
			 { "d", 86400000, { 1, 2, 5, 10, 20, 50, 100, 200 } } } },
};

static uint64_t step_of(const struct unit *unit, size_t index)
{
	return (uint64_t)(unit->steps[index] * (double)unit->size + 0.5);
}

uint64_t mm_plot_step(enum mm_axis axis, uint64_t value, uint64_t count)
{
	const struct scale *scale = &scales[axis];
	uint64_t least = mm_divide_up(value, count);
	uint64_t step = 1;

	for (const struct unit *unit = scale->units; unit < scale->units + scale->count; unit++)
		for (size_t i = 0; unit->steps[i] > 0; i++)
			if ((step = step_of(unit, i)) >= least)
				return step;
	return mm_divide_up(least, step) * step;
}

struct mm_size_text mm_plot_label(enum mm_axis axis, uint64_t value, uint64_t step)
{
	const struct scale *scale = &scales[axis];
	const struct unit *unit = scale->units + scale->count - 1;
	struct mm_size_text result = { "0" };

	while (unit > scale->units && step < step_of(unit, 0))
		unit--;
	if (value > 0)
		MM_FORMAT(result.text, "%g %s", (double)value / (double)unit->size, unit->name);
	return result;
}

static int by_start(const void *left, const void *right)
{
	return mm_compare(mm_command_start_ms(*(const struct mm_command *const *)left),
			  mm_command_start_ms(*(const struct mm_command *const *)right));
}

/*
 * Leaves out those under a fiftieth of the job's peak, such as its shell. A merged record has the
 * timeline of one step, but also the commands of later ones.
 */
static void choose_commands(struct mm_plot *plot)
{
	const struct mm_node_record *node = plot->node;

	for (size_t i = 0; i < mm_min(node->command_count, MM_MAX_PLOTTED_COMMANDS); i++)
		if (node->commands[i].peak_bytes >= node->peak.bytes / 50 &&
		    (node->details_start_time == 0 ||
		     mm_command_start_ms(&node->commands[i]) <= plot->span_ms))
			plot->commands[plot->command_count++] = &node->commands[i];
	qsort(plot->commands, plot->command_count, sizeof(const struct mm_command *), by_start);
}

bool mm_plot_timeline(const struct mm_job_record *job, struct mm_plot *plot)
{
	const struct mm_node_record *node = &job->nodes[0];
	const struct mm_timeline *timeline = node->trace_count ? &node->traces[0].timeline : NULL;

	if (!timeline || timeline->count == 0)
		return false;
	*plot = (struct mm_plot){
		.node = node,
		.timeline = timeline,
		.span_ms = mm_max(mm_timeline_at(timeline, timeline->count - 1).time_ms, 1),
		.peak_ms = mm_known_or(node->peak_elapsed_ms, mm_timeline_top(timeline).time_ms),
		.top_bytes = mm_max(mm_level_bytes(mm_timeline_top(timeline)), MM_MIB),
		.limit_bytes = mm_node_limit_bytes(node),
		.limit_name = node->limits.max_bytes == MM_UNLIMITED ? "request" : "limit",
	};
	if (mm_node_borrowed_bytes(node, node->peak.bytes) > 0)
		plot->reserved_bytes = node->request_bytes;
	if (plot->limit_bytes / MAX_HEADROOM <= plot->top_bytes)
		plot->top_bytes = mm_max(plot->top_bytes, plot->limit_bytes);
	choose_commands(plot);
	return true;
}

static int by_step_then_highest(const void *left, const void *right)
{
	const struct mm_task_record *a = ((const struct mm_bar *)left)->task;
	const struct mm_task_record *b = ((const struct mm_bar *)right)->task;
	int order = strcmp(a->step, b->step);

	if (order == 0)
		order = mm_compare(b->peak_bytes, a->peak_bytes);
	return order ? order : mm_compare(a->rank, b->rank);
}

static int by_rank(const void *left, const void *right)
{
	return mm_compare(((const struct mm_bar *)left)->task->rank,
			  ((const struct mm_bar *)right)->task->rank);
}

static struct mm_bars choose_bars(const struct mm_bar *ranks, size_t count)
{
	struct mm_bars chart = { .step = ranks->task->step,
				 .rank_count = count,
				 .count = mm_min(count, MM_MAX_BARS),
				 .top_bytes = mm_max(ranks->task->peak_bytes, 1) };

	memcpy(chart.bars, ranks, chart.count * sizeof(*ranks));
	if (count <= MM_MAX_BARS) {
		qsort(chart.bars, count, sizeof(*ranks), by_rank);
		return chart;
	}
	chart.count = MM_MAX_BARS / 2;
	chart.bars[chart.count] = ranks[count / 2];
	chart.bars[chart.count++].remark = "median";
	chart.bars[chart.count] = ranks[count - 1];
	chart.bars[chart.count++].remark = "lowest";
	return chart;
}

static void keep_highest(struct mm_bars charts[MM_MAX_BAR_CHARTS], struct mm_bars chart)
{
	for (size_t i = 0; i < MM_MAX_BAR_CHARTS; i++) {
		struct mm_bars displaced = charts[i];

		if (chart.top_bytes > displaced.top_bytes) {
			charts[i] = chart;
			chart = displaced;
		}
	}
}

size_t mm_plot_bars(const struct mm_job_record *job, struct mm_bars charts[MM_MAX_BAR_CHARTS])
{
	struct mm_bar *ranks;
	size_t chart_count = 0;
	size_t count = 0;

	memset(charts, 0, MM_MAX_BAR_CHARTS * sizeof(*charts));
	for (size_t i = 0; i < job->node_count; i++)
		count += job->nodes[i].task_count;
	ranks = calloc(count + 1, sizeof(*ranks));
	if (!ranks)
		return 0;
	count = 0;
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++)
		for (size_t k = 0; k < node->task_count; k++)
			if (node->tasks[k].peak_bytes != MM_UNKNOWN)
				ranks[count++] = (struct mm_bar){ &node->tasks[k], node->name, "" };
	qsort(ranks, count, sizeof(*ranks), by_step_then_highest);
	for (size_t first = 0, end = 1; end <= count; end++) {
		if (end < count && strcmp(ranks[first].task->step, ranks[end].task->step) == 0)
			continue;
		if (end - first > 1) {
			keep_highest(charts, choose_bars(ranks + first, end - first));
			chart_count++;
		}
		first = end;
	}
	free(ranks);
	return mm_min(chart_count, MM_MAX_BAR_CHARTS);
}

struct mm_level mm_plot_task_level(const struct mm_task_record *task)
{
	struct mm_level level = { .shared_bytes = mm_min(mm_known_or(task->shared_bytes, 0),
							 task->peak_bytes) };

	level.kernel_bytes =
		mm_min(mm_known_or(task->kernel_bytes, 0), task->peak_bytes - level.shared_bytes);
	level.private_bytes = task->peak_bytes - level.shared_bytes - level.kernel_bytes;
	return level;
}

bool mm_plot_marks(const struct mm_finding *finding)
{
	return finding->elapsed_ms != MM_UNKNOWN &&
	       (mm_finding_is(finding, MM_OOM) || mm_finding_is(finding, MM_NEAR_LIMIT));
}
