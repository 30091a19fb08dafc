#include "record/missing.h"

#include "core/hostlist.h"

#include <stdlib.h>
#include <string.h>

struct reported {
	const char **names;
	size_t count;
	void (*visit)(const char *name, void *data);
	void *data;
};

static int by_name(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void visit_if_missing(const char *name, void *data)
{
	const struct reported *reported = data;

	if (!bsearch(&name, reported->names, reported->count, sizeof(*reported->names), by_name))
		reported->visit(name, reported->data);
}

bool mm_each_missing_node(const struct mm_job_record *job,
			  void (*visit)(const char *name, void *data), void *data)
{
	struct reported reported = { .visit = visit, .data = data };
	const char *list = NULL;
	bool known;

	if (job->reported_nodes >= job->facts.node_count)
		return true;
	reported.names = calloc(job->node_count, sizeof(*reported.names));
	if (!reported.names)
		return false;
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		if (node->node_list)
			list = node->node_list;
		if (node->settled)
			reported.names[reported.count++] = node->name;
	}
	qsort(reported.names, reported.count, sizeof(*reported.names), by_name);
	known = list && mm_hostlist_each(list, visit_if_missing, &reported);
	free(reported.names);
	return known;
}
