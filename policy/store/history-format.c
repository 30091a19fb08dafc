#include "store/history-format.h"

#include "core/log.h"
#include "core/text.h"

#include <inttypes.h>
#include <string.h>

#define LINE_SIZE 1024
#define MAX_LINES (2 * MM_MAX_ENTRIES)
#define NONE "-"
/* The first release wrote these. Any later column is 0 where it is missing. */
#define REQUIRED_COLUMNS 22
#define MAX_KEY (MM_HISTORY_KEYS - 1)

/* Releases share these files, so add a column only at the end. */
static const struct column {
	size_t offset;
	uint64_t least;
	uint64_t most;
} columns[] = {
#define COLUMN(member, least, most) \
	{ \
		offsetof(struct mm_run, member), least, most \
	}
	COLUMN(key, 0, MAX_KEY),
	COLUMN(job_id, 0, UINT32_MAX),
	COLUMN(array_job_id, 0, MM_UNKNOWN),
	COLUMN(array_task_id, 0, MM_UNKNOWN),
	COLUMN(restart_count, 0, UINT32_MAX),
	COLUMN(end_time, 0, INT64_MAX),
	COLUMN(seconds, 0, INT64_MAX),
	COLUMN(state, 0, MM_JOB_STATES - 1),
	COLUMN(kind, 0, MM_RUN_KINDS - 1),
	COLUMN(form, 0, MM_PER_CPU),
	COLUMN(tasks, 0, UINT32_MAX),
	COLUMN(tasks_per_node, 1, MM_MAX_UNITS),
	COLUMN(cpus_per_node, 1, MM_MAX_UNITS),
	COLUMN(least_units, 1, MM_MAX_UNITS),
	COLUMN(most_units, 1, MM_MAX_UNITS),
	COLUMN(placement, 0, UINT32_MAX),
	COLUMN(is_default, 0, 1),
	COLUMN(typed_bytes, 1, MM_MAX_UNIT_BYTES),
	COLUMN(request_bytes, 1, MM_MAX_UNIT_BYTES),
	COLUMN(peak_bytes, 0, MM_MAX_UNIT_BYTES),
	COLUMN(floor_bytes, 0, MM_MAX_UNIT_BYTES),
	COLUMN(file_bytes, 0, MM_MAX_UNIT_BYTES),
	COLUMN(failed_bytes, 0, MM_MAX_UNIT_BYTES),
	COLUMN(sizes_itself, 0, 1),
};

static bool parse_line(char *line, struct mm_run *entry)
{
	/* A line that was cut short may end in half a number. */
	if (!strchr(line, '\n'))
		return false;
	for (const struct column *column = columns; column < columns + MM_COUNT(columns);
	     column++) {
		const char *word = strsep(&line, " \n");
		uint64_t value = MM_UNKNOWN;

		if (column >= columns + REQUIRED_COLUMNS && (!word || !*word))
			word = "0";
		if (!word || (strcmp(word, NONE) != 0 && !mm_parse_number(word, &value)) ||
		    value < column->least || value > column->most)
			return false;
		*(uint64_t *)((char *)entry + column->offset) = value;
	}
	return true;
}

void mm_history_parse(FILE *in, struct mm_history *history)
{
	struct mm_run entry;
	char line[LINE_SIZE];

	for (int i = 0; i < MAX_LINES && fgets(line, sizeof(line), in); i++)
		if (parse_line(line, &entry))
			mm_history_insert(history, &entry);
		else
			mm_log(MM_LOG_DEBUG, "line %d of the history is damaged, and skipped",
			       i + 1);
}

void mm_history_print(const struct mm_history *history, FILE *out)
{
	for (size_t row = 0; row < history->count; row++) {
		const char *entry = (const char *)&history->entries[row];

		for (size_t i = 0; i < MM_COUNT(columns); i++) {
			uint64_t value = *(const uint64_t *)(entry + columns[i].offset);

			if (value == MM_UNKNOWN)
				fputs(NONE, out);
			else
				fprintf(out, "%" PRIu64, value);
			fputc(i + 1 < MM_COUNT(columns) ? ' ' : '\n', out);
		}
	}
}
