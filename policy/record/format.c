#include "record/format.h"

#include "base/text.h"
#include "record/commands.h"
#include "record/fields.h"
#include "record/old-findings.h"
#include "record/profiles.h"
#include "record/totals.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT 1
#define TRACES_KEY "timelines"

#define FACT(member, type) MM_FIELD(#member, type, mm_job_facts, member)
static const struct mm_field fact_fields[] = {
	FACT(cluster, TEXT),
	FACT(job_id, NUMBER),
	FACT(restart_count, MAYBE),
	FACT(array_job_id, MAYBE),
	FACT(array_task_id, MAYBE),
	FACT(het_job_id, MAYBE),
	FACT(uid, NUMBER),
	FACT(job_name, TEXT),
	FACT(account, TEXT),
	FACT(node_count, MAYBE),
	FACT(scheduled_time, MAYBE),
	FACT(slurm_start_time, MAYBE),
	FACT(model, TEXT),
	MM_FIELD("provisional", MARK, mm_job_facts, is_provisional),
	{ 0 },
};

#define PART(member) MM_FIELD(#member, NUMBER, mm_peak, parts.member)
static const struct mm_field peak_fields[] = {
	MM_FIELD("peak_bytes", NUMBER, mm_peak, bytes),
	MM_FIELD("peak_range_bytes", RANGE, mm_peak, range_bytes),
	MM_FIELD("peak_likely_bytes", RANGE, mm_peak, likely_bytes),
	PART(private_bytes),
	PART(shared_bytes),
	PART(locked_file_bytes),
	PART(kernel_bytes),
	PART(swap_bytes),
	PART(spike_bytes),
	MM_FIELD("cache_bytes", NUMBER, mm_peak, cache_bytes),
	MM_FIELD("lazy_free_bytes", COUNT, mm_peak, lazy_bytes),
	{ 0 },
};

#define NODE(member, type) MM_FIELD(#member, type, mm_node_record, member)
static const struct mm_field node_fields[] = {
	NODE(name, TEXT),
	NODE(release, TEXT),
	NODE(cgroup_id, NUMBER),
	NODE(start_time, NUMBER),
	NODE(end_time, MAYBE),
	NODE(saved_time, NUMBER),
	NODE(request_bytes, MAYBE),
	NODE(request_per_cpu_bytes, MAYBE),
	NODE(request_per_gpu_bytes, MAYBE),
	NODE(loan_bytes, COUNT),
	NODE(taken_back, TEXT),
	NODE(cpus, MAYBE),
	NODE(concurrent_tasks, MAYBE),
	NODE(by_default, MARK),
	NODE(steps_only, MARK),
	MM_FIELD("limit_high_bytes", MAYBE, mm_node_record, limits.high_bytes),
	MM_FIELD("limit_max_bytes", MAYBE, mm_node_record, limits.max_bytes),
	NODE(oom_kills, NUMBER),
	NODE(node_oom_kills, MAYBE),
	NODE(files_bytes, MAYBE),
	NODE(reused_file_bytes, MAYBE),
	NODE(unexplained_read_bytes, MAYBE),
	NODE(floor_bytes, MAYBE),
	NODE(floor_cause, TEXT),
	MM_FIELD("sized_by", TEXT, mm_node_record, sizer.source),
	MM_FIELD("sized_command", TEXT, mm_node_record, sizer.command),
	NODE(outgrew_share, MARK),
	NODE(kills_at_high, MARK),
	NODE(rereads, MARK),
	NODE(signalled, MARK),
	NODE(stopped, MARK),
	NODE(least_request_bytes, MAYBE),
	NODE(hugetlb_bytes, MAYBE),
	NODE(hugetlb_counted, MARK),
	MM_FIELD("process_count", MAYBE, mm_node_record, sums.process_count),
	MM_FIELD("summed_resident_bytes", MAYBE, mm_node_record, sums.resident_bytes),
	MM_FIELD("summed_virtual_bytes", MAYBE, mm_node_record, sums.virtual_bytes),
	NODE(ran_out, FLAG),
	NODE(failed, FLAG),
	NODE(settled, FLAG),
	NODE(has_session, MARK),
	/* The stored key "whole" is part of the format, and must not be renamed. */
	MM_FIELD("whole", FLAG, mm_node_record, from_start),
	NODE(omitted_steps, NUMBER),
	NODE(omitted_tasks, NUMBER),
	{ 0 },
};

static const struct mm_field submission_fields[] = {
	MM_FIELD("script", TEXT, mm_submission, script),
	MM_FIELD("work_dir", TEXT, mm_submission, directory),
	MM_FIELD("partition", TEXT, mm_submission, partition),
	MM_FIELD("history_label", TEXT, mm_submission, label),
	MM_FIELD("requested_tasks", COUNT, mm_submission, tasks),
	MM_FIELD("tasks_per_node", COUNT, mm_submission, tasks_per_node),
	MM_FIELD("cpus_per_task", COUNT, mm_submission, cpus_per_task),
	MM_FIELD("min_cpus_per_node", COUNT, mm_submission, least_cpus_per_node),
	MM_FIELD("typed_mem_bytes", MAYBE, mm_submission, retry.typed_bytes),
	MM_FIELD("typed_by_default", MARK, mm_submission, retry.is_default),
	MM_FIELD("retries", COUNT, mm_submission, retry.retries),
	MM_FIELD("taken_back_earlier", TEXT, mm_submission, retry.taken_back),
	MM_FIELD("retry_limit", COUNT, mm_submission, retry.most_retries),
	MM_FIELD("retry_mem_bytes", MAYBE, mm_submission, retry.next_bytes),
	MM_FIELD("not_retried", TEXT, mm_submission, retry.refusal),
	MM_FIELD("not_lowered", TEXT, mm_submission, retry.not_lowered),
	MM_FIELD("failed_below_typed", MARK, mm_submission, retry.failed_below_typed),
	MM_FIELD("earlier_kill_bytes", COUNT, mm_submission, retry.killed_bytes),
	MM_FIELD("failed_mem_bytes", COUNT, mm_submission, past.setback.failed_bytes),
	MM_FIELD("worked_mem_bytes", COUNT, mm_submission, past.setback.worked_bytes),
	MM_FIELD("killed_mem_bytes", COUNT, mm_submission, past.killed_bytes),
	MM_FIELD("placement", COUNT, mm_submission, retry.placement),
	{ 0 },
};

static const struct mm_field ending_fields[] = {
	MM_FIELD("exit_status", MAYBE, mm_ending, exit_status),
	MM_FIELD("exit_signal", MAYBE, mm_ending, signal),
	MM_FIELD("failed_step", TEXT, mm_ending, step),
	MM_FIELD("stopped_by", TEXT, mm_ending, stopped_by),
	MM_FIELD("address_limit_bytes", MAYBE, mm_ending, address_limit_bytes),
	{ 0 },
};

#define STEP(member, type) MM_FIELD(#member, type, mm_step_record, member)
static const struct mm_field step_fields[] = {
	STEP(step, TEXT),
	STEP(request_bytes, MAYBE),
	STEP(limit_max_bytes, MAYBE),
	STEP(peak_bytes, NUMBER),
	STEP(task_count, NUMBER),
	STEP(oom_kills, NUMBER),
	STEP(own_request, MARK),
	{ 0 },
};

#define TASK(member, type) MM_FIELD(#member, type, mm_task_record, member)
static const struct mm_field task_fields[] = {
	TASK(step, TEXT),
	TASK(rank, NUMBER),
	TASK(peak_bytes, MAYBE),
	TASK(private_bytes, MAYBE),
	TASK(shared_bytes, MAYBE),
	TASK(kernel_bytes, MAYBE),
	{ 0 },
};

#define FINDING(member, type) MM_FIELD(#member, type, mm_finding, member)
static const struct mm_field finding_fields[] = {
	FINDING(kind, TEXT),
	FINDING(node, TEXT),
	FINDING(step, TEXT),
	FINDING(rank, MAYBE),
	FINDING(bytes, MAYBE),
	FINDING(text, TEXT),
	FINDING(elapsed_ms, MAYBE),
	FINDING(private_bytes, MAYBE),
	FINDING(shared_bytes, MAYBE),
	FINDING(kernel_bytes, MAYBE),
	FINDING(bytes_per_hour, MAYBE),
	FINDING(limit, TEXT),
	FINDING(limit_bytes, MAYBE),
	FINDING(pid, MAYBE),
	FINDING(process, TEXT),
	/* The stored key "told" is part of the format, and must not be renamed. */
	MM_FIELD("told", MARK, mm_finding, printed),
	FINDING(names_files, MARK),
	{ 0 },
};

#define REMEDY(member, type) MM_FIELD(#member, type, mm_remedy, member)
static const struct mm_field remedy_fields[] = {
	REMEDY(kind, TEXT), REMEDY(line, MAYBE), REMEDY(option, TEXT),	   REMEDY(bytes, MAYBE),
	REMEDY(step, TEXT), REMEDY(key, TEXT),	 REMEDY(remove_key, TEXT), { 0 },
};

#define ACTION(member, type) MM_FIELD(#member, type, mm_action, member)
static const struct mm_field action_fields[] = {
	ACTION(kind, TEXT), ACTION(line, NUMBER), ACTION(signal, TEXT), ACTION(step, TEXT), { 0 },
};

#define JOB(member, type) MM_FIELD(#member, type, mm_job_record, member)
static const struct mm_field job_fields[] = {
	JOB(start_time, NUMBER),
	JOB(end_time, MAYBE),
	JOB(request_bytes, MAYBE),
	JOB(borrowed_bytes, NUMBER),
	JOB(oom_kills, NUMBER),
	MM_FIELD("advice_mem_bytes", MAYBE, mm_job_record, advice.bytes),
	MM_FIELD("advice_file_bytes", NUMBER, mm_job_record, advice.file_bytes),
	JOB(complete, FLAG),
	JOB(median_peak_bytes, NUMBER),
	JOB(lowest_peak_bytes, NUMBER),
	{ 0 },
};

static const struct mm_field trace_fields[] = {
	MM_FIELD("step", TEXT, mm_trace, step),
	MM_FIELD("rank", MAYBE, mm_trace, rank),
	{ 0 },
};

static struct json_object *new_point(struct mm_level level)
{
	const uint64_t numbers[] = { level.time_ms, level.private_bytes, level.shared_bytes,
				     level.kernel_bytes };

	return mm_numbers_write(numbers, MM_COUNT(numbers));
}

/* NULL if the record has none. */
static struct json_object *new_traces(const struct mm_node_record *record)
{
	struct json_object *array = record->trace_count ? json_object_new_array() : NULL;

	for (size_t i = 0; i < record->trace_count; i++) {
		const struct mm_timeline *timeline = &record->traces[i].timeline;
		struct json_object *object = json_object_new_object();
		struct json_object *points = json_object_new_array();

		mm_fields_write(trace_fields, &record->traces[i], object);
		for (size_t k = 0; k < timeline->count; k++)
			json_object_array_add(points, new_point(mm_timeline_at(timeline, k)));
		json_object_object_add(object, "points", points);
		json_object_array_add(array, object);
	}
	return array;
}

static struct json_object *new_document(const struct mm_job_facts *facts)
{
	struct json_object *document = json_object_new_object();

	json_object_object_add(document, "format", json_object_new_int(FORMAT));
	mm_fields_write(fact_fields, facts, document);
	return document;
}

static struct json_object *new_node(const struct mm_node_record *record)
{
	struct json_object *node = json_object_new_object();

	mm_fields_write(node_fields, record, node);
	mm_fields_write(ending_fields, &record->ending, node);
	mm_fields_write(peak_fields, &record->peak, node);
	mm_current_write(&record->current, node);
	mm_commands_write(record, node);
	mm_profiles_write(record, node);
	mm_fields_write_list(step_fields, node, "steps", record->steps, sizeof(*record->steps),
			     record->step_count);
	mm_fields_write_list(task_fields, node, "tasks", record->tasks, sizeof(*record->tasks),
			     record->task_count);
	return node;
}

/* The details have the remedy and the actions too, for a reader that does not know their kind. */
static void add_finding(const struct mm_finding *finding, struct json_object *array)
{
	struct json_object *object = json_object_new_object();
	struct json_object *remedy = *finding->remedy.kind ? json_object_new_object() : NULL;
	struct json_object *details;

	mm_fields_write(finding_fields, finding, object);
	details = mm_json_add_array(object, "details");
	for (struct mm_detail detail = { 0 }; mm_finding_next_detail(finding, &detail);)
		json_object_array_add(details, json_object_new_string(detail.text));
	if (remedy)
		mm_fields_write(remedy_fields, &finding->remedy, remedy);
	json_object_object_add(object, "remedy", remedy);
	mm_fields_write_list(action_fields, object, "actions", finding->actions,
			     sizeof(*finding->actions), finding->action_count);
	json_object_array_add(array, object);
}

void mm_node_record_write(const struct mm_node_record *record, FILE *out)
{
	struct json_object *document = new_document(&record->job);
	struct json_object *findings;

	if (record->submission)
		mm_fields_write(submission_fields, record->submission, document);
	if (record->node_list)
		json_object_object_add(document, "node_list",
				       json_object_new_string(record->node_list));
	findings = mm_json_add_array(document, "findings");
	for (size_t i = 0; i < record->finding_count; i++)
		add_finding(&record->findings[i], findings);
	json_object_object_add(document, "node", new_node(record));
	json_object_object_add(document, TRACES_KEY, new_traces(record));
	mm_json_finish(document, out);
}

static const char *text_of(struct json_object *object)
{
	return json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
}

static void add_name(const char *name, void *array)
{
	json_object_array_add(array, json_object_new_string(name));
}

static struct json_object *new_missing_nodes(const struct mm_job_record *job)
{
	struct json_object *names = json_object_new_array();

	if (mm_each_missing_node(job, add_name, names))
		return names;
	json_object_put(names);
	return NULL;
}

static struct json_object *new_highest_rank(const struct mm_job_record *job)
{
	struct json_object *object = job->highest_task ? json_object_new_object() : NULL;

	if (object) {
		json_object_object_add(object, "node",
				       json_object_new_string(job->highest_task_node->name));
		mm_fields_write(task_fields, job->highest_task, object);
	}
	return object;
}

static void add_advice(const struct mm_job_advice *advice, struct json_object *document)
{
	const struct mm_option_text option = mm_advice_option(advice->form, advice->unit_bytes);

	mm_json_add_number(document, "advice_mem_per_cpu_bytes",
			   advice->form == MM_PER_CPU ? advice->unit_bytes : MM_UNKNOWN);
	mm_json_add_number(document, "advice_mem_per_gpu_bytes",
			   advice->form == MM_PER_GPU ? advice->unit_bytes : MM_UNKNOWN);
	mm_json_add_text(document, "advice_option", option.text);
}

void mm_job_record_write(const struct mm_job_record *job, FILE *out)
{
	struct json_object *document = new_document(&job->facts);
	struct json_object *findings;
	const char *head;

	mm_fields_write(submission_fields, mm_job_submission(job), document);
	mm_json_add_text(document, "state", mm_job_state_words[job->state]);
	mm_fields_write(ending_fields, &job->ending, document);
	mm_fields_write(job_fields, job, document);
	json_object_object_add(document, "skipped_work",
			       job->skipping == MM_MAY_HAVE_SKIPPED ?
				       NULL :
				       json_object_new_boolean(job->skipping == MM_SKIPPED_WORK));
	mm_json_add_number(document, "loan_bytes", job->nodes[0].loan_bytes);
	mm_job_write_take_back(job, document);
	add_advice(&job->advice, document);
	mm_fields_write(peak_fields, &job->peak, document);
	mm_commands_write(&job->nodes[0], document);
	mm_allocations_write(mm_job_main_profile(job, NULL).profile, document);
	json_object_object_add(document, "highest_rank", new_highest_rank(job));
	json_object_object_add(document, "missing_nodes", new_missing_nodes(job));
	findings = mm_json_add_array(document, "findings");
	for (struct mm_finding_cursor at = { 0 }; mm_job_next_finding(job, &at);)
		add_finding(at.finding, findings);
	/* Write one node at a time: a large job's full JSON tree would take hundreds of MiB. */
	head = text_of(document);
	fprintf(out, "%.*s,\"nodes\":[", (int)strlen(head) - 1, head);
	json_object_put(document);
	for (size_t i = 0; i < job->node_count; i++) {
		struct json_object *node = new_node(&job->nodes[i]);

		json_object_object_add(node, TRACES_KEY, new_traces(&job->nodes[i]));
		fprintf(out, "%s%s", i ? "," : "", text_of(node));
		json_object_put(node);
	}
	fputs("]}\n", out);
}

static bool read_points(struct json_object *points, struct mm_timeline *timeline)
{
	if (!json_object_is_type(points, json_type_array))
		return false;
	for (size_t i = 0; i < json_object_array_length(points); i++) {
		uint64_t numbers[4];

		if (!mm_numbers_read(json_object_array_get_idx(points, i), numbers,
				     MM_COUNT(numbers)) ||
		    !mm_timeline_restore(timeline, (struct mm_level){ numbers[0], numbers[1],
								      numbers[2], numbers[3] }))
			return false;
	}
	return true;
}

static int read_traces(struct json_object *array, struct mm_node_record *record,
		       struct mm_error *error)
{
	size_t count;

	if (!array)
		return 0;
	if (!json_object_is_type(array, json_type_array))
		return mm_fail(error, "\"" TRACES_KEY "\" is invalid");
	count = mm_min(json_object_array_length(array), MM_MAX_TRACES);
	record->traces = calloc(MM_MAX_TRACES, sizeof(*record->traces));
	if (!record->traces)
		return mm_fail(error, "%m");
	for (; record->trace_count < count; record->trace_count++) {
		struct json_object *object = json_object_array_get_idx(array, record->trace_count);
		struct mm_trace *trace = &record->traces[record->trace_count];

		if (mm_fields_read(trace_fields, trace, object, error) < 0 ||
		    !read_points(json_object_object_get(object, "points"), &trace->timeline))
			return mm_fail(error, "\"" TRACES_KEY "\" is invalid");
	}
	return 0;
}

static int read_submission(struct json_object *document, struct mm_node_record *record,
			   struct mm_error *error)
{
	if (!json_object_object_get_ex(document, "script", NULL))
		return 0;
	record->submission = malloc(sizeof(*record->submission));
	return record->submission ?
		       mm_fields_read(submission_fields, record->submission, document, error) :
		       mm_fail(error, "%m");
}

static int read_details(struct json_object *lines, struct mm_finding *finding,
			struct mm_error *error)
{
	bool valid = json_object_is_type(lines, json_type_array);

	for (size_t i = 0; valid && i < json_object_array_length(lines); i++) {
		struct json_object *line = json_object_array_get_idx(lines, i);

		valid = json_object_is_type(line, json_type_string);
		if (valid && mm_finding_add(finding, "%s", json_object_get_string(line)) != i)
			break;
	}
	return valid || !lines ? 0 : mm_fail(error, "\"details\" is missing or invalid");
}

/* The parts that are not in finding_fields. */
static int read_finding(struct json_object *object, struct mm_finding *finding,
			struct mm_error *error)
{
	struct json_object *remedy = json_object_object_get(object, "remedy");
	void *actions = NULL;
	int result;

	if (read_details(json_object_object_get(object, "details"), finding, error) < 0)
		return -1;
	if (!json_object_object_get(object, "actions")) {
		mm_old_finding_convert(finding);
		return 0;
	}
	if (remedy && mm_fields_read(remedy_fields, &finding->remedy, remedy, error) < 0)
		return -1;
	result = mm_fields_read_list(action_fields, object, "actions", sizeof(*finding->actions),
				     MM_MAX_ACTIONS, &actions, &finding->action_count, error);
	if (actions)
		memcpy(finding->actions, actions,
		       finding->action_count * sizeof(*finding->actions));
	free(actions);
	return result;
}

static int read_document(struct json_object *document, struct mm_node_record *record,
			 struct mm_error *error)
{
	struct json_object *node = json_object_object_get(document, "node");
	struct json_object *node_list = json_object_object_get(document, "node_list");
	int format = json_object_get_int(json_object_object_get(document, "format"));
	void *steps = NULL;
	void *tasks = NULL;
	void *findings = NULL;
	bool failed;

	if (format > FORMAT)
		return mm_fail(error, "format %d needs a newer mem-model", format);
	if (format < 1)
		return mm_fail(error, "not a complete record");
	failed = mm_fields_read(fact_fields, &record->job, document, error) < 0 ||
		 mm_fields_read(node_fields, record, node, error) < 0 ||
		 read_submission(document, record, error) < 0 ||
		 mm_fields_read(ending_fields, &record->ending, node, error) < 0 ||
		 mm_fields_read(peak_fields, &record->peak, node, error) < 0 ||
		 mm_commands_read(node, record, error) < 0 ||
		 mm_profiles_read(node, record, error) < 0 ||
		 mm_fields_read_list(step_fields, node, "steps", sizeof(*record->steps),
				     MM_MAX_STEPS, &steps, &record->step_count, error) < 0 ||
		 mm_fields_read_list(task_fields, node, "tasks", sizeof(*record->tasks),
				     MM_MAX_TASKS, &tasks, &record->task_count, error) < 0 ||
		 mm_fields_read_list(finding_fields, document, "findings",
				     sizeof(*record->findings), MM_MAX_FINDINGS, &findings,
				     &record->finding_count, error) < 0 ||
		 read_traces(json_object_object_get(document, TRACES_KEY), record, error) < 0;
	if (json_object_is_type(node_list, json_type_string))
		record->node_list = strndup(json_object_get_string(node_list), MM_NODE_LIST_SIZE);
	if (record->node_list)
		mm_scrub(record->node_list);
	record->steps = steps;
	record->tasks = tasks;
	record->findings = findings;
	for (size_t i = 0; !failed && i < record->finding_count; i++)
		failed = read_finding(json_object_array_get_idx(
					      json_object_object_get(document, "findings"), i),
				      &record->findings[i], error) < 0;
	return failed ? -1 : 0;
}

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/*
 * Tasks and timelines are most of a record, and we write them last. A record in another order is
 * left unchanged. A string value cannot match these keys, because its quotes would be escaped.
 */
void mm_node_record_cut(char *text, enum mm_depth depth)
{
	static const char no_tasks[] = ",\"tasks\":[]}}";
	char *key = depth < MM_TIMELINES ? strstr(text, "]},\"" TRACES_KEY "\":") : NULL;

	if (key && (ends_with(key, "]}]}\n") || ends_with(key, "\":null}\n")))
		memcpy(key, "]}}\n", sizeof("]}}\n"));
	key = depth < MM_TASKS ? strstr(text, ",\"tasks\":[") : NULL;
	if (key && ends_with(key, "]}}\n") && strlen(key) >= sizeof(no_tasks))
		memcpy(key, no_tasks, sizeof(no_tasks));
}

int mm_node_record_read(const char *text, struct mm_node_record *record, struct mm_error *error)
{
	struct json_object *document = json_tokener_parse(text);
	int result;

	*record = mm_node_record_blank();
	result = read_document(document, record, error);
	if (result < 0)
		mm_node_record_release(record);
	json_object_put(document);
	return result;
}
