#include "base/notation.h"

#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_NODES 200000

struct expansion {
	void (*visit)(const char *name, void *data);
	void *data;
	size_t count;
	const char *end; /* of the last name that was visited */
	char name[128];
};

// NOLINTNEXTLINE(misc-no-recursion): each level lengthens the name, which has a fixed size
static bool expand(struct expansion *all, const char *text, size_t used)
{
	size_t plain = strcspn(text, "[],");
	const char *after = text[plain] == '[' ? strchr(text + plain, ']') : NULL;
	char *at = (char *)text + plain;

	if (!mm_format(all->name + used, sizeof(all->name) - used, "%.*s", (int)plain, text))
		return false;
	used += plain;
	if (*at != '[') {
		all->end = at;
		all->visit(all->name, all->data);
		return used > 0 && *at != ']' && ++all->count <= MAX_NODES;
	}
	for (char before = '['; after && *at == before && isdigit((unsigned char)at[1]);
	     before = ',') {
		int width = (int)strspn(at + 1, "0123456789");
		unsigned long long first = strtoull(at + 1, &at, 10);
		bool is_range = *at == '-' && isdigit((unsigned char)at[1]);
		unsigned long long last = is_range ? strtoull(at + 1, &at, 10) : first;

		if (last < first || last == ULLONG_MAX)
			return false;
		for (unsigned long long number = first; number <= last; number++)
			if (!mm_format(all->name + used, sizeof(all->name) - used, "%0*llu", width,
				       number) ||
			    !expand(all, after + 1, strlen(all->name)))
				return false;
		if (at == after)
			return true;
	}
	return false;
}

bool mm_hostlist_each(const char *list, void (*visit)(const char *name, void *data), void *data)
{
	struct expansion all = { .visit = visit, .data = data };

	while (expand(&all, list, 0)) {
		if (!*all.end)
			return true;
		list = all.end + 1;
	}
	return false;
}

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

/* Find the lowest task from `from` on, in a list such as 1,4-10:2. False if it is malformed. */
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
