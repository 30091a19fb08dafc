#include "record/missing.h"

#include "core/hostlist.h"

#include <stdlib.h>
#include <string.h>

struct roll {
	const char **names;
	size_t count;
	void (*visit)(const char *name, void *data);
	void *data;
};

static int by_name(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void call(const char *name, void *data)
{
	const struct roll *roll = data;

	if (!bsearch(&name, roll->names, roll->count, sizeof(*roll->names), by_name))
		roll->visit(name, roll->data);
}

bool mm_each_missing_node(const struct mm_job_record *job,
			  void (*visit)(const char *name, void *data), void *data)
{
	struct roll roll = { .visit = visit, .data = data };
	const char *list = NULL;
	bool known;

	if (job->reported_nodes >= job->facts.node_count)
		return true;
	roll.names = calloc(job->node_count, sizeof(*roll.names));
	if (!roll.names)
		return false;
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		if (node->node_list)
			list = node->node_list;
		if (node->settled)
			roll.names[roll.count++] = node->name;
	}
	qsort(roll.names, roll.count, sizeof(*roll.names), by_name);
	known = list && mm_hostlist_each(list, call, &roll);
	free(roll.names);
	return known;
}
