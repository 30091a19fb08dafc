#include "report/charts.h"

#include "base/text.h"
#include "report/phrases.h"
#include "report/plot.h"

#include <inttypes.h>
#include <string.h>

#define ROWS 8
#define COLUMNS 54
#define BAR_COLUMNS 26
#define NAME_COLUMNS 18
#define LEGEND "# private, s shared, k kernel"

/* The kind that fills most of the cell, or a space if the level does not reach its middle. */
static char symbol_at(struct mm_level level, int cell, double cell_bytes)
{
	const uint64_t parts[] = { level.private_bytes, level.shared_bytes, level.kernel_bytes };
	uint64_t bottom = (uint64_t)(cell * cell_bytes);
	uint64_t top = (uint64_t)((cell + 1) * cell_bytes);
	uint64_t most = 0;
	uint64_t below = 0;
	char symbol = ' ';

	if (mm_level_bytes(level) < (bottom + top) / 2)
		return symbol;
	for (size_t i = 0; i < MM_COUNT(parts); below += parts[i++]) {
		uint64_t share = mm_sub_sat(mm_min(top, below + parts[i]), mm_max(bottom, below));

		if (share > most) {
			most = share;
			symbol = "#sk"[i];
		}
	}
	return symbol;
}

static size_t column_of(const struct mm_plot *plot, uint64_t time_ms)
{
	return mm_min(mm_min(time_ms, plot->span_ms) * COLUMNS / plot->span_ms, COLUMNS - 1);
}

/* A column shows its highest point; one without a point, the lower of its neighbours. */
static void fill_columns(const struct mm_plot *plot, struct mm_level columns[COLUMNS])
{
	struct mm_level before = { 0 };
	size_t next = 0;

	for (size_t i = 0; i < plot->timeline->count; i++) {
		struct mm_level level = mm_timeline_at(plot->timeline, i);
		size_t column = column_of(plot, level.time_ms);

		while (next < column)
			columns[next++] =
				mm_level_bytes(before) < mm_level_bytes(level) ? before : level;
		if (mm_level_bytes(level) > mm_level_bytes(columns[column]))
			columns[column] = level;
		next = column + 1;
		before = level;
	}
}

static void draw_row(const struct mm_plot *plot, const struct mm_level *columns, int row, FILE *out)
{
	uint64_t step_bytes = mm_plot_step(MM_SIZES, plot->top_bytes, 2);
	double row_bytes = 2 * (double)step_bytes / ROWS;
	bool has_limit = (double)plot->limit_bytes > (row - 0.5) * row_bytes &&
			 (double)plot->limit_bytes <= (row + 0.5) * row_bytes &&
			 plot->limit_bytes <= plot->top_bytes;
	struct mm_size_text label = { "" };
	char cells[COLUMNS + 1] = "";
	int length = 0;

	for (int i = 0; i < COLUMNS; i++) {
		cells[i] = symbol_at(columns[i], row - 1, row_bytes);
		if (cells[i] == ' ' && has_limit)
			cells[i] = '-';
		if (cells[i] != ' ')
			length = i + 1;
	}
	if (has_limit)
		label = mm_size_human(plot->limit_bytes);
	else if (row % (ROWS / 2) == 0)
		label = mm_plot_label(MM_SIZES, (uint64_t)(row / (ROWS / 2)) * step_bytes,
				      step_bytes);
	mm_line(out, "  %10s |%.*s", label.text, length, cells);
}

static void draw_axis(const struct mm_plot *plot, FILE *out)
{
	uint64_t step_ms = mm_plot_step(MM_TIMES, plot->span_ms, 6);
	char labels[2 * COLUMNS] = "0";
	char axis[COLUMNS + 1] = "";

	memset(axis, '-', COLUMNS);
	for (uint64_t time_ms = step_ms; time_ms <= plot->span_ms; time_ms += step_ms) {
		struct mm_size_text label = mm_plot_label(MM_TIMES, time_ms, step_ms);
		size_t column = column_of(plot, time_ms);
		size_t start = mm_min(column, COLUMNS + 1 - strlen(label.text));

		axis[column] = '+';
		if (start > strlen(labels))
			MM_APPEND(labels, "%*s%s", (int)(start - strlen(labels)), "", label.text);
	}
	axis[column_of(plot, plot->peak_ms)] = '^';
	for (size_t i = 0; i < plot->node->finding_count; i++) {
		const struct mm_finding *finding = &plot->node->findings[i];
		char *cell =
			mm_plot_marks(finding) ? &axis[column_of(plot, finding->elapsed_ms)] : NULL;

		if (cell && *cell != 'X')
			*cell = mm_finding_is(finding, MM_OOM) ? 'X' : '!';
	}
	mm_line(out, "  %10s +%s", "0", axis);
	mm_line(out, "  %10s  %.*s", "", COLUMNS + 1, labels);
}

/* Of a long name, the script and then its end tell the most. */
static struct mm_phrase short_name_of(const struct mm_command *command)
{
	const char *name = command->name;
	struct mm_phrase phrase;

	if (strlen(name) > NAME_COLUMNS && command->process_count > 0 && strchr(name, ' '))
		name = strchr(name, ' ') + 1;
	if (strlen(name) > NAME_COLUMNS)
		MM_FORMAT(phrase.text, "...%s", name + strlen(name) + strlen("...") - NAME_COLUMNS);
	else
		MM_COPY(phrase.text, name);
	return phrase;
}

/* A bar for its time. The label goes after the bar, before it, or else inside. */
static void draw_command(const struct mm_plot *plot, const struct mm_command *command,
			 const char *heading, FILE *out)
{
	size_t first = column_of(plot, mm_command_start_ms(command));
	size_t end = mm_max(column_of(plot, mm_command_end_ms(command)), first) + 1;
	char cells[COLUMNS + 1] = "";
	struct mm_phrase label;
	size_t length;

	MM_FORMAT(label.text, "%s %s", short_name_of(command).text,
		  mm_size_human(command->peak_bytes).text);
	length = strlen(label.text);
	memset(cells, ' ', end);
	for (size_t i = 0; i < command->span_count; i++)
		for (size_t column = column_of(plot, command->spans_ms[i][0]);
		     column <= column_of(plot, command->spans_ms[i][1]) && column < end; column++)
			cells[column] = '=';
	if (end + length < COLUMNS)
		mm_line(out, "  %10s  %s %s", heading, cells, label.text);
	else if (first > length)
		mm_line(out, "  %10s  %*s %s", heading, (int)first - 1, label.text, cells + first);
	else
		mm_line(out, "  %10s  %.*s %.*s %s", heading, (int)first + 1, cells,
			(int)mm_sub_sat(COLUMNS, first + 3), label.text,
			cells + mm_min(first + length + 3, end));
}

static struct mm_phrase marks_of(const struct mm_node_record *node)
{
	bool has[2] = { false, false };
	struct mm_phrase legend;

	for (size_t i = 0; i < node->finding_count; i++)
		if (mm_plot_marks(&node->findings[i]))
			has[mm_finding_is(&node->findings[i], MM_OOM)] = true;
	MM_FORMAT(legend.text, "%s%s", has[0] ? ", ! warning" : "", has[1] ? ", X kill" : "");
	return legend;
}

void mm_report_timeline(const struct mm_job_record *job, FILE *out)
{
	struct mm_level columns[COLUMNS] = { 0 };
	struct mm_plot plot;
	bool shows_limit;

	if (!mm_plot_timeline(job, &plot))
		return;
	shows_limit = plot.limit_bytes <= plot.top_bytes;
	fill_columns(&plot, columns);
	mm_line(out, "  need%s%.14s%s on %.10s: peak %s at %s", *job->facts.job_name ? " of '" : "",
		job->facts.job_name, *job->facts.job_name ? "'" : "", plot.node->name,
		mm_size_human(plot.node->peak.bytes).text, mm_phrase_duration(plot.peak_ms).text);
	if (!shows_limit && plot.limit_bytes != MM_UNLIMITED)
		mm_line(out, "  %10s : the %s, far above", mm_size_human(plot.limit_bytes).text,
			plot.limit_name);
	if (plot.reserved_bytes > 0)
		mm_line(out, "  %10s : reserved; all above that was borrowed",
			mm_size_human(plot.reserved_bytes).text);
	for (int row = ROWS; row > 0; row--)
		draw_row(&plot, columns, row, out);
	draw_axis(&plot, out);
	for (size_t i = 0; i < plot.command_count; i++)
		draw_command(&plot, plot.commands[i], i == 0 ? "commands" : "", out);
	mm_line(out, "  " LEGEND "%s%s, ^ peak%s", shows_limit ? ", - " : "",
		shows_limit ? plot.limit_name : "", marks_of(plot.node).text);
}

static void draw_bars(const struct mm_bars *chart, FILE *out)
{
	mm_line(out, "  peaks of %zu ranks of step %.8s (" LEGEND ")", chart->rank_count,
		chart->step);
	for (const struct mm_bar *bar = chart->bars; bar < chart->bars + chart->count; bar++) {
		struct mm_level level = mm_plot_task_level(bar->task);
		char cells[BAR_COLUMNS + 1] = "";

		for (int i = 0; i < BAR_COLUMNS; i++)
			cells[i] = symbol_at(level, i, (double)chart->top_bytes / BAR_COLUMNS);
		mm_line(out, "  %7" PRIu64 " %-12.12s |%s %10s%s%s", bar->task->rank, bar->node,
			cells, mm_size_human(bar->task->peak_bytes).text, *bar->remark ? " " : "",
			bar->remark);
	}
}

void mm_report_charts(const struct mm_job_record *job, FILE *out)
{
	struct mm_bars charts[MM_MAX_BAR_CHARTS];
	size_t count = mm_plot_bars(job, charts);

	mm_report_timeline(job, out);
	for (size_t i = 0; i < count; i++)
		draw_bars(&charts[i], out);
}
