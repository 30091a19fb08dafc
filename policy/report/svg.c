#include "report/svg.h"

#include "base/text.h"
#include "record/commands.h"
#include "report/plot.h"
#include "report/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WIDTH 900
#define MARGIN 20
#define LEFT 170
#define PLOT_WIDTH 580
#define PLOT_HEIGHT 240
#define LINE 18
#define LINE_CHARACTERS 115
#define MAX_TEXT_LINES 60
#define ALARM "#c0392b"
#define DARK "#1b3a5c"
#define SIZE_TICKS 5
#define TIME_TICKS 8

enum { KINDS = 3 };
static const char *const kind_names[KINDS] = { "private", "shared memory", "kernel and sockets" };
static const char *const kind_colours[KINDS] = { "#8fb8de", "#f2c572", "#b5b5b5" };
static const char *const rank_colours[MM_MAX_TRACES] = { "", DARK, "#1e7d4f", "#7b3294",
							 "#8c510a" };

struct canvas {
	FILE *out;
	int y; /* where the next item goes, from the top */
};

static void put_text(FILE *out, double x, double y, const char *attributes, const char *text)
{
	char clean[1024];

	MM_COPY(clean, text);
	mm_scrub(clean);
	fprintf(out, "<text x='%.1f' y='%.1f' %s>", x, y, attributes);
	for (const char *at = clean; *at; at++)
		if (strchr("<>&", *at))
			fprintf(out, "&#%d;", *at);
		else
			fputc(*at, out);
	fputs("</text>\n", out);
}

static void put_box(FILE *out, double x, double y, double width, const char *colour)
{
	fprintf(out, "<rect x='%.1f' y='%.1f' width='%.1f' height='12' fill='%s'/>\n", x, y, width,
		colour);
}

static void put_line(FILE *out, double x1, double y1, double x2, double y2, const char *colour,
		     bool dashed)
{
	fprintf(out, "<path d='M%.1f %.1fL%.1f %.1f' stroke='%s'%s/>\n", x1, y1, x2, y2, colour,
		dashed ? " stroke-dasharray='6 3'" : "");
}

static void put_heading(struct canvas *canvas, const char *text)
{
	canvas->y += 2 * LINE;
	put_text(canvas->out, MARGIN, canvas->y, "font-weight='bold'", text);
}

/* Wrapped at spaces. */
static void put_paragraph(struct canvas *canvas, char *text)
{
	size_t indent = strspn(text, " ");

	for (char *rest = text + indent; rest; indent = strspn(text, " ") + 2) {
		char *line = rest;

		rest = strlen(line) > LINE_CHARACTERS ? memrchr(line, ' ', LINE_CHARACTERS) : NULL;
		if (rest)
			*rest++ = '\0';
		canvas->y += LINE;
		put_text(canvas->out, MARGIN + 6.0 * (double)indent, canvas->y,
			 *text == ' ' ? "" : "font-weight='bold'", line);
	}
}

static int draw_summary(struct canvas *canvas, const struct mm_job_record *job)
{
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	char *rest;

	if (!out)
		return -1;
	mm_report_job(job, MM_FOR_READER, out);
	fclose(out);
	rest = text;
	for (int i = 0; rest && *rest && i < MAX_TEXT_LINES; i++)
		put_paragraph(canvas, strsep(&rest, "\n"));
	if (rest && *rest)
		put_paragraph(canvas, (char[]){ "  and more: see the report without --svg" });
	free(text);
	return 0;
}

/* The height of a level's first kinds, stacked. */
static uint64_t stacked_bytes(struct mm_level level, int kinds)
{
	return level.private_bytes + (kinds > 1 ? level.shared_bytes : 0) +
	       (kinds > 2 ? level.kernel_bytes : 0);
}

static double x_of(const struct mm_plot *plot, uint64_t time_ms)
{
	return LEFT + PLOT_WIDTH * (double)mm_min(time_ms, plot->span_ms) / (double)plot->span_ms;
}

static double y_of(const struct canvas *canvas, const struct mm_plot *plot, uint64_t bytes)
{
	return canvas->y -
	       PLOT_HEIGHT * (double)mm_min(bytes, plot->top_bytes) / (double)plot->top_bytes;
}

static void put_points(const struct canvas *canvas, const struct mm_plot *plot,
		       const struct mm_timeline *timeline, int kinds)
{
	for (size_t i = 0; i < timeline->count; i++) {
		struct mm_level level = mm_timeline_at(timeline, i);

		fprintf(canvas->out, " %.1f,%.1f", x_of(plot, level.time_ms),
			y_of(canvas, plot, stacked_bytes(level, kinds)));
	}
}

static void put_key(const struct canvas *canvas, int *row, const char *colour, const char *name)
{
	double y = canvas->y - PLOT_HEIGHT + LINE * ++*row;

	put_box(canvas->out, LEFT + PLOT_WIDTH + 8, y, 10, colour);
	put_text(canvas->out, LEFT + PLOT_WIDTH + 22, y + 10, "font-size='11'", name);
}

static void draw_curves(const struct canvas *canvas, const struct mm_plot *plot)
{
	int row = 0;

	for (int kind = KINDS; kind-- > 0;) {
		fprintf(canvas->out, "<polygon fill='%s' points='%d,%d", kind_colours[kind], LEFT,
			canvas->y);
		put_points(canvas, plot, plot->timeline, kind + 1);
		fprintf(canvas->out, " %d,%d'/>\n", LEFT + PLOT_WIDTH, canvas->y);
		put_key(canvas, &row, kind_colours[kind], kind_names[kind]);
	}
	for (size_t i = 1; i < plot->node->trace_count; i++) {
		const struct mm_trace *trace = &plot->node->traces[i];

		fprintf(canvas->out,
			"<polyline fill='none' stroke-width='1.5' stroke='%s' points='",
			rank_colours[i]);
		put_points(canvas, plot, &trace->timeline, KINDS);
		fputs("'/>\n", canvas->out);
		put_key(canvas, &row, rank_colours[i],
			mm_phrase_who(trace->step, trace->rank).text);
	}
}

static void draw_grid(const struct canvas *canvas, const struct mm_plot *plot, uint64_t step_bytes)
{
	uint64_t step_ms = mm_plot_step(MM_TIMES, plot->span_ms, TIME_TICKS);

	for (uint64_t bytes = 0; bytes <= plot->top_bytes; bytes += step_bytes) {
		double y = y_of(canvas, plot, bytes);

		put_line(canvas->out, LEFT, y, LEFT + PLOT_WIDTH, y, "#dddddd", false);
		put_text(canvas->out, LEFT - 8, y + 4, "text-anchor='end'",
			 mm_plot_label(MM_SIZES, bytes, step_bytes).text);
	}
	for (uint64_t time_ms = 0; time_ms <= plot->span_ms; time_ms += step_ms) {
		double x = x_of(plot, time_ms);

		put_line(canvas->out, x, canvas->y, x, canvas->y + 4, "#555555", false);
		put_text(canvas->out, x, canvas->y + LINE, "text-anchor='middle'",
			 mm_plot_label(MM_TIMES, time_ms, step_ms).text);
	}
}

static void draw_peak(const struct canvas *canvas, const struct mm_plot *plot)
{
	const struct mm_command *command = mm_node_peak_command(plot->node);
	double x = x_of(plot, plot->peak_ms);
	double y = y_of(canvas, plot, plot->node->peak.bytes);
	bool is_late = plot->peak_ms > plot->span_ms / 2;
	/* Near the limit, the space above is for its line and for the marks of a kill. */
	bool is_crowded = plot->limit_bytes <= plot->top_bytes &&
			  y < y_of(canvas, plot, plot->limit_bytes) + 1.5 * LINE;
	struct mm_phrase label;

	MM_FORMAT(label.text, "peak %s%s%.32s", mm_size_human(plot->node->peak.bytes).text,
		  command ? ": " : "", command ? command->name : "");
	if (command && command->at_peak_bytes < plot->node->peak.bytes / 10 * 9)
		MM_APPEND(label.text, " has %s of it", mm_size_human(command->at_peak_bytes).text);
	fprintf(canvas->out, "<circle cx='%.1f' cy='%.1f' r='4' fill='" DARK "'/>\n", x, y);
	put_text(canvas->out, x + (is_late ? -8 : 8), y + (is_crowded ? 16 : -7),
		 is_late ? "text-anchor='end' font-weight='bold'" : "font-weight='bold'",
		 label.text);
}

static void draw_commands(struct canvas *canvas, const struct mm_plot *plot)
{
	for (size_t i = 0; i < plot->command_count; i++) {
		const struct mm_command *command = plot->commands[i];
		struct mm_phrase label;

		canvas->y += LINE;
		MM_FORMAT(label.text, "%.24s", command->name);
		put_text(canvas->out, LEFT - 8, canvas->y, "text-anchor='end'", label.text);
		put_box(canvas->out, LEFT, canvas->y - 10, PLOT_WIDTH, "#f3f3f3");
		for (size_t k = 0; k < command->span_count; k++) {
			double x = x_of(plot, command->spans_ms[k][0]);

			put_box(canvas->out, x, canvas->y - 10,
				fmax(x_of(plot, command->spans_ms[k][1]) - x, 2),
				command == mm_node_peak_command(plot->node) ? DARK : "#7f9bb5");
		}
		MM_COPY(label.text, mm_size_human(command->peak_bytes).text);
		if (command->process_count > 1)
			MM_APPEND(label.text, ", %" PRIu64 " processes", command->process_count);
		put_text(canvas->out, LEFT + PLOT_WIDTH + 8, canvas->y, "font-size='11'",
			 label.text);
	}
}

/* The label is on the right, since the limit's is on the left. */
static void draw_reservation(const struct canvas *canvas, const struct mm_plot *plot)
{
	double y = y_of(canvas, plot, plot->reserved_bytes);
	struct mm_phrase label;

	if (plot->reserved_bytes == 0)
		return;
	put_line(canvas->out, LEFT, y, LEFT + PLOT_WIDTH, y, DARK, true);
	MM_FORMAT(label.text, "reserved %s; borrowed above",
		  mm_size_human(plot->reserved_bytes).text);
	put_text(canvas->out, LEFT + PLOT_WIDTH - 4, y + LINE - 3, "text-anchor='end'", label.text);
}

static void draw_marks(const struct canvas *canvas, const struct mm_plot *plot)
{
	double y = y_of(canvas, plot, plot->limit_bytes);
	bool labelled[2] = { false, false };
	struct mm_phrase label;

	if (plot->limit_bytes <= plot->top_bytes)
		put_line(canvas->out, LEFT, y, LEFT + PLOT_WIDTH, y, ALARM, true);
	MM_FORMAT(label.text, "%s %s%s", plot->limit_name, mm_size_human(plot->limit_bytes).text,
		  plot->limit_bytes > plot->top_bytes ? ", far above" : "");
	if (plot->limit_bytes != MM_UNLIMITED)
		put_text(canvas->out, LEFT + 4, y - 5, "fill='" ALARM "'", label.text);
	for (size_t i = 0; i < plot->node->finding_count; i++) {
		const struct mm_finding *finding = &plot->node->findings[i];
		bool is_kill = mm_finding_is(finding, MM_OOM);
		double top = canvas->y - PLOT_HEIGHT - (is_kill ? 18 : 4);
		double x = x_of(plot, finding->elapsed_ms);

		if (!mm_plot_marks(finding))
			continue;
		put_line(canvas->out, x, top, x, canvas->y, ALARM, !is_kill);
		if (!labelled[is_kill])
			put_text(canvas->out, x - 3, top, "text-anchor='end' fill='" ALARM "'",
				 is_kill ? "kill" : "warning");
		labelled[is_kill] = true;
	}
}

static void draw_timeline(struct canvas *canvas, const char *job_name, struct mm_plot plot)
{
	uint64_t step_bytes = mm_plot_step(MM_SIZES, plot.top_bytes, SIZE_TICKS);
	struct mm_phrase heading;

	plot.top_bytes = mm_divide_up(plot.top_bytes, step_bytes) * step_bytes;
	MM_FORMAT(heading.text, "Need%s%.80s%s on %s", *job_name ? " of '" : "", job_name,
		  *job_name ? "'" : "", plot.node->name);
	put_heading(canvas, heading.text);
	canvas->y += 2 * LINE + PLOT_HEIGHT;
	draw_grid(canvas, &plot, step_bytes);
	draw_curves(canvas, &plot);
	draw_reservation(canvas, &plot);
	draw_marks(canvas, &plot);
	draw_peak(canvas, &plot);
	canvas->y += LINE + LINE / 3;
	draw_commands(canvas, &plot);
}

static void draw_bars(struct canvas *canvas, const struct mm_bars *chart)
{
	double scale = PLOT_WIDTH / (double)chart->top_bytes;
	struct mm_phrase label;

	MM_FORMAT(label.text, "Peaks of %zu ranks of step %s", chart->rank_count, chart->step);
	put_heading(canvas, label.text);
	for (const struct mm_bar *bar = chart->bars; bar < chart->bars + chart->count; bar++) {
		struct mm_level level = mm_plot_task_level(bar->task);

		canvas->y += LINE;
		MM_FORMAT(label.text, "%" PRIu64 " on %.10s", bar->task->rank, bar->node);
		put_text(canvas->out, LEFT - 8, canvas->y, "text-anchor='end'", label.text);
		for (int kind = KINDS; kind-- > 0;)
			put_box(canvas->out, LEFT, canvas->y - 10,
				scale * (double)stacked_bytes(level, kind + 1), kind_colours[kind]);
		MM_FORMAT(label.text, "%s %s", mm_size_human(bar->task->peak_bytes).text,
			  bar->remark);
		put_text(canvas->out, LEFT + 6 + scale * (double)bar->task->peak_bytes, canvas->y,
			 "", label.text);
	}
}

/* The body goes to memory first, since the head must state its height. */
int mm_report_svg(const struct mm_job_record *job, FILE *out)
{
	struct mm_bars charts[MM_MAX_BAR_CHARTS];
	size_t count = mm_plot_bars(job, charts);
	char *body = NULL;
	size_t length;
	struct canvas canvas = { open_memstream(&body, &length), MARGIN / 2 };
	struct mm_plot plot;
	int result;

	if (!canvas.out)
		return -1;
	result = draw_summary(&canvas, job);
	if (mm_plot_timeline(job, &plot))
		draw_timeline(&canvas, job->facts.job_name, plot);
	for (size_t i = 0; i < count; i++)
		draw_bars(&canvas, &charts[i]);
	if (fclose(canvas.out) != 0)
		result = -1;
	if (result == 0)
		fprintf(out,
			"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
			"font-family='sans-serif' font-size='12'>\n"
			"<rect width='100%%' height='100%%' fill='white'/>\n%s</svg>\n",
			WIDTH, canvas.y + MARGIN, body);
	free(body);
	return result;
}
