#include "core/job-ref.h"

#include "core/text.h"
#include "core/units.h"

#include <string.h>
#include <strings.h>

static bool parse_step(const char *text, struct mm_job_ref *ref)
{
	static const char *const names[] = { "batch", "interactive" };
	uint64_t number;

	for (size_t i = 0; i < MM_COUNT(names); i++)
		if (strcasecmp(text, names[i]) == 0)
			return MM_COPY(ref->step, names[i]);
	return mm_parse_number(text, &number) &&
	       MM_FORMAT(ref->step, "%llu", (unsigned long long)number);
}

static bool parse_task(char *text, uint64_t *task)
{
	return mm_parse_number(mm_trim(text), task) && *task <= UINT32_MAX;
}

/* Reads a list such as 1,4-10:2, and finds its lowest task from `from` on. False if it is
 * malformed. */
static bool search_tasks(const char *tasks, uint64_t from, uint64_t *next)
{
	char copy[MM_JOB_ID_SIZE];
	char *rest = copy;

	MM_COPY(copy, tasks);
	for (*next = MM_UNKNOWN; rest;) {
		char *stride_text = strsep(&rest, ",");
		char *last_text = strsep(&stride_text, ":");
		uint64_t stride = 1;
		uint64_t first;
		uint64_t last;

		if (!parse_task(strsep(&last_text, "-"), &first))
			return false;
		last = first;
		if ((last_text && !parse_task(last_text, &last)) || last < first ||
		    (stride_text && !parse_task(stride_text, &stride)) || stride == 0)
			return false;
		first += (mm_sub_sat(mm_min(from, last + 1), first) + stride - 1) / stride * stride;
		if (first <= last)
			*next = mm_min(*next, first);
	}
	return true;
}

/* squeue adds the array's limit on running tasks: [4-10%2]. */
static bool parse_tasks(char *text, struct mm_job_ref *ref)
{
	char *end = text + strlen(text) - 1;
	char *limit = text + 1;
	uint64_t ignored;

	if (*end != ']')
		return false;
	*end = '\0';
	MM_COPY(ref->tasks, strsep(&limit, "%"));
	return search_tasks(ref->tasks, 0, &ignored) && (!limit || parse_task(limit, &ignored));
}

static bool parse_part(char *text, struct mm_job_ref *ref)
{
	if (ref->kind == MM_REF_MEMBER && *text == '[')
		return parse_tasks(text, ref);
	return (ref->kind == MM_REF_MEMBER && strcmp(text, "*") == 0) ||
	       parse_task(text, &ref->part);
}

bool mm_job_ref_parse(const char *text, struct mm_job_ref *ref)
{
	char copy[MM_JOB_ID_SIZE];
	char *step = copy;
	char *part;

	*ref = (struct mm_job_ref){ .kind = MM_REF_RAW, .part = MM_UNKNOWN };
	if (!MM_COPY(copy, text))
		return false;
	strsep(&step, ".");
	part = strpbrk(copy, "_+");
	if (part) {
		ref->kind = *part == '_' ? MM_REF_MEMBER : MM_REF_COMPONENT;
		*part++ = '\0';
		if (!parse_part(part, ref))
			return false;
	}
	return mm_parse_number(copy, &ref->id) && (!step || parse_step(step, ref));
}

uint64_t mm_job_ref_next_task(const struct mm_job_ref *ref, uint64_t task)
{
	uint64_t next = mm_known_or(ref->part, task);

	if (*ref->tasks)
		search_tasks(ref->tasks, task, &next);
	return next >= task ? next : MM_UNKNOWN;
}

bool mm_job_ref_has_task(const struct mm_job_ref *ref, uint64_t task)
{
	return task != MM_UNKNOWN && mm_job_ref_next_task(ref, task) == task;
}
