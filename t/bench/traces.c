#include "traces.h"

#include "base/list.h"
#include "base/units.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEADER "workflow,task,order,input_bytes,peak_bytes,runtime_s,requested_bytes"
/* Workflows with this prefix are small, and count as one workload. */
#define POOLED_PREFIX "wf-"
#define MAX_NUMBER 1e15

enum column { WORKFLOW, TASK, ORDER, INPUT, PEAK, RUNTIME, REQUEST, COLUMNS };

struct place {
	const char *path;
	size_t line;
};

static double number_in(const char *text, const char *column, struct place place)
{
	char *end;
	double number = strtod(text, &end);

	if (end == text || *end || !(number >= 0 && number <= MAX_NUMBER))
		errx(EXIT_FAILURE, "%s:%zu: %s is '%s'; expected a number from 0 to %g", place.path,
		     place.line, column, text, MAX_NUMBER);
	return number;
}

static void copy_name(char name[NAME_SIZE], const char *text, struct place place)
{
	if (!*text || snprintf(name, NAME_SIZE, "%s", text) >= NAME_SIZE)
		errx(EXIT_FAILURE, "%s:%zu: workflow and task must have 1 to %d characters",
		     place.path, place.line, NAME_SIZE - 1);
}

static struct task parse_task(char *line, struct place place)
{
	struct task task = { .typed_bytes = 0 };
	char *fields[COLUMNS];

	for (size_t i = 0; i < COLUMNS; i++) {
		fields[i] = strsep(&line, ",");
		if (!fields[i] || (i == COLUMNS - 1 && line))
			errx(EXIT_FAILURE, "%s:%zu: expected %d columns", place.path, place.line,
			     COLUMNS);
	}
	copy_name(task.workflow, fields[WORKFLOW], place);
	copy_name(task.name, fields[TASK], place);
	task.order = (uint64_t)number_in(fields[ORDER], "order", place);
	task.peak_bytes = mm_max((uint64_t)number_in(fields[PEAK], "peak_bytes", place), 1);
	task.seconds = fmax(number_in(fields[RUNTIME], "runtime_s", place), 1);
	if (*fields[REQUEST])
		task.typed_bytes = (uint64_t)number_in(fields[REQUEST], "requested_bytes", place);
	return task;
}

static void append(struct tasks *tasks, struct task task)
{
	task.row = tasks->count;
	if (!MM_PUSH(tasks->list, tasks->count))
		err(EXIT_FAILURE, "cannot hold the tasks");
	tasks->list[task.row] = task;
}

static void read_tasks(const char *path, struct tasks *tasks)
{
	FILE *file = fopen(path, "r");
	struct place place = { path, 0 };
	size_t count_before = tasks->count;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	while (getline(&line, &size, file) >= 0) {
		line[strcspn(line, "\r\n")] = '\0';
		if (++place.line == 1 && strcmp(line, HEADER) != 0)
			errx(EXIT_FAILURE, "%s:1: expected the header %s", path, HEADER);
		if (place.line > 1 && *line)
			append(tasks, parse_task(line, place));
	}
	if (ferror(file))
		err(EXIT_FAILURE, "%s", path);
	if (tasks->count == count_before)
		errx(EXIT_FAILURE, "%s: no tasks", path);
	free(line);
	fclose(file);
}

static int by_kind_and_order(const void *left, const void *right)
{
	const struct task *a = left;
	const struct task *b = right;
	int order = strcmp(a->workflow, b->workflow);

	if (order == 0)
		order = strcmp(a->name, b->name);
	if (order == 0)
		order = mm_compare(a->order, b->order);
	return order ? order : mm_compare(a->row, b->row);
}

static bool same_workflow(const struct task *a, const struct task *b)
{
	return strcmp(a->workflow, b->workflow) == 0;
}

bool same_kind(const struct task *a, const struct task *b)
{
	return same_workflow(a, b) && strcmp(a->name, b->name) == 0;
}

static bool is_pooled(const struct task *task)
{
	return strncmp(task->workflow, POOLED_PREFIX, strlen(POOLED_PREFIX)) == 0;
}

bool same_workload(const struct task *a, const struct task *b)
{
	return same_workflow(a, b) || (is_pooled(a) && is_pooled(b));
}

const char *workload_name(const struct task *task)
{
	return is_pooled(task) ? "`" POOLED_PREFIX "*`" : task->workflow;
}

struct tasks take_group(struct tasks *rest, bool (*same)(const struct task *, const struct task *))
{
	struct tasks group = { rest->list, 1 };

	while (group.count < rest->count && same(group.list, group.list + group.count))
		group.count++;
	rest->list += group.count;
	rest->count -= group.count;
	return group;
}

/* A task with no request gets its workflow's highest peak, rounded up to a power of two of GiB. */
static void fill_in_requests(struct tasks rest)
{
	while (rest.count > 0) {
		struct tasks workflow = take_group(&rest, same_workflow);
		uint64_t bytes = MM_GIB;

		for (size_t i = 0; i < workflow.count; i++)
			while (bytes < workflow.list[i].peak_bytes)
				bytes *= 2;
		for (size_t i = 0; i < workflow.count; i++)
			if (workflow.list[i].typed_bytes == 0)
				workflow.list[i].typed_bytes = bytes;
	}
}

struct tasks read_traces(char *const *paths)
{
	struct tasks tasks = { NULL, 0 };

	do
		read_tasks(*paths, &tasks);
	while (*++paths);
	qsort(tasks.list, tasks.count, sizeof(*tasks.list), by_kind_and_order);
	fill_in_requests(tasks);
	return tasks;
}
