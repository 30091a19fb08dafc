#include "record/totals.h"

#include "base/notation.h"
#include "record/commands.h"
#include "record/fields.h"
#include "record/profiles.h"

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

struct mm_step_total mm_step_total_of(const struct mm_job_record *job, const char *step)
{
	struct mm_step_total total = { 0 };

	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		for (size_t i = 0; i < node->step_count; i++) {
			if (strcmp(node->steps[i].step, step) != 0)
				continue;
			total.node_count++;
			total.oom_kills += node->steps[i].oom_kills;
			if (!total.highest_node ||
			    node->steps[i].peak_bytes > total.highest.peak_bytes) {
				total.highest = node->steps[i];
				total.highest_node = node;
			}
		}
	}
	return total;
}

void mm_job_narrow_to(struct mm_job_record *job, const char *step)
{
	for (struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		size_t steps = 0;
		size_t tasks = 0;

		for (size_t i = 0; i < node->step_count; i++)
			if (strcmp(node->steps[i].step, step) == 0)
				node->steps[steps++] = node->steps[i];
		for (size_t i = 0; i < node->task_count; i++)
			if (strcmp(node->tasks[i].step, step) == 0)
				node->tasks[tasks++] = node->tasks[i];
		node->step_count = steps;
		node->task_count = tasks;
	}
	mm_job_find_highest_task(job);
}

uint64_t mm_node_limit_bytes(const struct mm_node_record *node)
{
	return mm_known_or(node->limits.max_bytes, mm_node_allowed_bytes(node));
}

static double fullness_of(const struct mm_node_record *node)
{
	return node->current.need_bytes == MM_UNKNOWN ?
		       -1 :
		       (double)node->current.need_bytes /
			       (double)mm_max(mm_node_limit_bytes(node), 1);
}

const struct mm_node_record *mm_job_fullest_node(const struct mm_job_record *job)
{
	const struct mm_node_record *fullest = job->nodes;

	for (size_t i = 1; i < job->node_count; i++)
		if (fullness_of(&job->nodes[i]) > fullness_of(fullest))
			fullest = &job->nodes[i];
	return fullest;
}

uint64_t mm_node_seconds_left(const struct mm_node_record *node, uint64_t now_time)
{
	const struct mm_current *current = &node->current;
	uint64_t age_seconds = node->is_live ? 0 : mm_sub_sat(now_time, node->saved_time);
	uint64_t seconds;

	if (mm_known_or(current->bytes_per_hour, 0) == 0 ||
	    mm_node_limit_bytes(node) == MM_UNLIMITED)
		return MM_UNKNOWN;
	seconds = mm_scale_down(mm_sub_sat(mm_node_limit_bytes(node), current->need_bytes), 3600,
				current->bytes_per_hour);
	/* A job that has outlived the estimate did not keep that rate. */
	return seconds >= age_seconds ? seconds - age_seconds : MM_UNKNOWN;
}

static void add_figures(const struct mm_node_record *node, uint64_t now_time,
			struct json_object *object)
{
	mm_json_add_text(object, "node", node->name);
	mm_current_write(&node->current, object);
	mm_json_add_number(object, "limit_bytes", node->limits.max_bytes);
	mm_json_add_number(object, "request_bytes", node->request_bytes);
	mm_json_add_number(object, "borrowed_bytes",
			   mm_node_borrowed_bytes(node, node->current.need_bytes));
	mm_json_add_number(object, "seconds_left", mm_node_seconds_left(node, now_time));
	json_object_object_add(object, "live", json_object_new_boolean(node->is_live));
	mm_json_add_number(object, "age_seconds", mm_sub_sat(now_time, node->saved_time));
	mm_commands_write(node, object);
	mm_current_profiles_write(node, object);
}

void mm_job_write_take_back(const struct mm_job_record *job, struct json_object *object)
{
	mm_json_add_text(object, "taken_back", mm_take_back_words[job->taken_back]);
	mm_json_add_number(object, "taken_back_bytes", mm_job_taken_back_bytes(job));
}

void mm_job_write_watch(const struct mm_job_record *job, uint64_t now_time, FILE *out)
{
	struct json_object *document = json_object_new_object();
	struct json_object *nodes = json_object_new_array();

	mm_json_add_number(document, "time", now_time);
	mm_json_add_text(document, "cluster", job->facts.cluster);
	mm_json_add_number(document, "job_id", job->facts.job_id);
	mm_json_add_text(document, "job", mm_job_name_of(&job->facts).text);
	mm_json_add_text(document, "job_name", job->facts.job_name);
	mm_json_add_text(document, "state", mm_job_state_words[job->state]);
	mm_json_add_number(document, "start_time", job->start_time);
	mm_json_add_number(document, "node_count", job->facts.node_count);
	mm_json_add_number(document, "peak_bytes", job->peak.bytes);
	mm_json_add_number(document, "oom_kills", job->oom_kills);
	mm_job_write_take_back(job, document);
	add_figures(mm_job_fullest_node(job), now_time, document);
	mm_allocations_write(mm_job_current_profile(job).profile, document);
	for (const struct mm_node_record *node = job->nodes; node < job->nodes + job->node_count;
	     node++) {
		struct json_object *object = json_object_new_object();

		mm_json_add_number(object, "peak_bytes", node->peak.bytes);
		mm_json_add_number(object, "oom_kills", node->oom_kills);
		add_figures(node, now_time, object);
		json_object_array_add(nodes, object);
	}
	json_object_object_add(document, "nodes", nodes);
	mm_json_finish(document, out);
}
