/* What the pictures show, whether as text or as SVG. */
#ifndef MM_REPORT_PLOT_H
#define MM_REPORT_PLOT_H

#include "base/units.h"
#include "record/job.h"

#define MM_MAX_BARS 16
#define MM_MAX_PLOTTED_COMMANDS 6
#define MM_MAX_BAR_CHARTS 3

/* The highest node's need over time. */
struct mm_plot {
	const struct mm_node_record *node;
	const struct mm_timeline *timeline;
	uint64_t span_ms;
	uint64_t peak_ms;
	const struct mm_command *commands[MM_MAX_PLOTTED_COMMANDS]; /* the largest, by start */
	size_t command_count;
	uint64_t top_bytes; /* the scale must reach this */
	uint64_t limit_bytes; /* may be above that, or MM_UNLIMITED */
	uint64_t reserved_bytes; /* its request, if it borrowed above that; else 0 */
	const char *limit_name; /* "limit" or, where there is none, "request" */
};

/* One step's ranks. Of many: the highest, the median and the lowest. */
struct mm_bars {
	const char *step;
	size_t rank_count;
	size_t count;
	uint64_t top_bytes;
	struct mm_bar {
		const struct mm_task_record *task;
		const char *node;
		const char *remark; /* "", "median" or "lowest" */
	} bars[MM_MAX_BARS];
};

/* False if the record has no timeline. */
bool mm_plot_timeline(const struct mm_job_record *job, struct mm_plot *plot);

/* For the steps with the highest ranks, among those that have several. Returns how many. */
size_t mm_plot_bars(const struct mm_job_record *job, struct mm_bars charts[MM_MAX_BAR_CHARTS]);

/* A task's peak by kind; private where the kind is not known. */
struct mm_level mm_plot_task_level(const struct mm_task_record *task);

/* Whether the finding is a warning or a kill, with a time to mark. */
bool mm_plot_marks(const struct mm_finding *finding);

/* What an axis measures: bytes or milliseconds. */
enum mm_axis { MM_SIZES, MM_TIMES };

/* The smallest round step of which `count` reach the value. */
uint64_t mm_plot_step(enum mm_axis axis, uint64_t value, uint64_t count);

/* A multiple of the step, exactly and in the step's unit: "90 s", "1.5 GiB". */
struct mm_size_text mm_plot_label(enum mm_axis axis, uint64_t value, uint64_t step);

#endif
