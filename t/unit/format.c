#include "records.h"

#include "record/format.h"

#include <json.h>

/* Written by release 0.1. Every later release must read all of it: never edit it. */
#define FORMAT_1_RECORD MM_TEST_DATA "/record-format-1.json"
/* Records of those releases, one per line, with each remedy and action. Never edit them either. */
#define FINDINGS_0_2 MM_TEST_DATA "/findings-0.2.jsonl"
#define FINDINGS_0_4 MM_TEST_DATA "/findings-0.4.jsonl"

static int read_text(const char *text, size_t length, struct mm_node_record *record,
		     struct mm_error *error)
{
	char *start = strndup(text, length);
	int result = mm_node_record_read(start, record, error);

	free(start);
	return result;
}

static struct json_object *rewritten(struct json_object *stored, bool as_job)
{
	const char *text = json_object_to_json_string(stored);
	struct mm_node_record record;
	struct mm_job_record job;
	struct mm_error error;
	struct json_object *result;
	char *written = NULL;
	size_t length;
	FILE *out = open_memstream(&written, &length);

	assert_int_equal(read_text(text, strlen(text), &record, &error), 0);
	job = mm_job_record_of(&record);
	if (as_job)
		mm_job_record_write(&job, out);
	else
		mm_node_record_write(&record, out);
	fclose(out);
	assert_ptr_equal(strchr(written, '\n'), written + length - 1);
	result = json_tokener_parse(written);
	free(written);
	mm_node_record_release(&record);
	return result;
}

/* Later releases add fields, and change none. */
// NOLINTNEXTLINE(misc-no-recursion)
static void assert_kept(struct json_object *stored, struct json_object *copy)
{
	assert_int_equal(json_object_get_type(stored), json_object_get_type(copy));
	if (json_object_is_type(stored, json_type_object)) {
		json_object_object_foreach(stored, key, value)
		{
			struct json_object *kept;

			assert_true(json_object_object_get_ex(copy, key, &kept));
			assert_kept(value, kept);
		}
	} else if (json_object_is_type(stored, json_type_array)) {
		assert_int_equal(json_object_array_length(stored), json_object_array_length(copy));
		for (size_t i = 0; i < json_object_array_length(stored); i++)
			assert_kept(json_object_array_get_idx(stored, i),
				    json_object_array_get_idx(copy, i));
	} else {
		assert_true(json_object_equal(stored, copy));
	}
}

TEST(a_format_1_record_loses_no_field)
{
	struct json_object *stored = json_object_from_file(FORMAT_1_RECORD);
	struct json_object *copy = rewritten(stored, false);

	assert_kept(stored, copy);
	json_object_put(stored);
	json_object_put(copy);
}

static struct json_object *stored_record(const char *path, size_t index)
{
	static char line[65536];
	FILE *file = fopen(path, "r");
	bool found = true;

	assert_non_null(file);
	for (size_t i = 0; found && i <= index; i++)
		found = fgets(line, sizeof(line), file);
	fclose(file);
	return found ? json_tokener_parse(line) : NULL;
}

/* The values of its fields that are set. */
static void describe(struct json_object *object, char *text, size_t size)
{
	json_object_object_foreach(object, key, value)
	{
		if (value)
			mm_append(text, size, "%s%s", strcmp(key, "kind") == 0 ? "; " : " ",
				  json_object_get_string(value));
	}
}

/* Each record must keep its words, get these fields, and keep them when it is stored again. */
static void assert_converted(const char *path, const char *const *expected, size_t count)
{
	assert_null(stored_record(path, count));
	for (size_t i = 0; i < count; i++) {
		struct json_object *stored = stored_record(path, i);
		struct json_object *copy = rewritten(stored, false);
		struct json_object *again = rewritten(copy, false);
		struct json_object *findings = json_object_object_get(copy, "findings");
		char text[1024] = "";

		assert_kept(stored, copy);
		assert_true(json_object_equal(copy, again));
		for (size_t k = 0; k < json_object_array_length(findings); k++) {
			struct json_object *finding = json_object_array_get_idx(findings, k);
			struct json_object *remedy = json_object_object_get(finding, "remedy");
			struct json_object *actions = json_object_object_get(finding, "actions");

			if (json_object_get_boolean(json_object_object_get(finding, "names_files")))
				MM_APPEND(text, "; names files");
			if (remedy)
				describe(remedy, text, sizeof(text));
			for (size_t n = 0; n < json_object_array_length(actions); n++)
				describe(json_object_array_get_idx(actions, n), text, sizeof(text));
		}
		assert_string_equal(text + strspn(text, "; "), expected[i]);
		json_object_put(stored);
		json_object_put(copy);
		json_object_put(again);
	}
}

TEST(the_remedies_and_actions_of_older_releases_become_fields)
{
	static const char *const of_0_2[] = { "rerun; unbind 1; other 2; cancel 2" };
	static const char *const of_0_4[] = {
		"key 2 --mem=400M 157286400 max; cancel 3",
		"request 2 --mem=520M max; kill-task 3",
		("key 2 --mem=400M 157286400 0 max; cancel 3 0; "
		 "step-request 2 --mem=400M 283115520 1 max; step-request 2 --mem=400M 125829120 "
		 "2; "
		 "key 2 --mem=400M 83886080 3 task-max"),
		"request 2 --mem=600M",
		"task-limit 2 --mem=400M 83886080",
		"unbind 2",
		"signal 1 USR1 batch; failure 3",
		"missed-signal 1 USR1",
		"signal 1 TERM 1",
		"signal 1 USR1",
		"rerun 2",
		"names files",
		"request 2",
		"step-request 1 --mem=1500M 178257920 0",
	};

	assert_converted(FINDINGS_0_2, of_0_2, MM_COUNT(of_0_2));
	assert_converted(FINDINGS_0_4, of_0_4, MM_COUNT(of_0_4));
}

static void assert_detail_is_kept(const char *line, const char *pointer, const char *value)
{
	struct json_object *stored = stored_record(FINDINGS_0_4, 0);
	struct json_object *copy;
	struct json_object *found;

	json_pointer_set(&stored, "/findings/0/details/2", json_object_new_string(line));
	copy = rewritten(stored, false);
	assert_kept(stored, copy);
	assert_int_equal(json_pointer_getf(copy, &found, "/findings/0/%s", pointer), 0);
	assert_string_equal(json_object_get_string(found), value);
	json_object_put(stored);
	json_object_put(copy);
}

TEST(so_do_the_rare_ones)
{
	assert_detail_is_kept("try --mem=4G, and set --mem-model=per-task,task-max=1500K",
			      "remedy/key", "--mem-model=per-task,task-max");
	assert_detail_is_kept(
		"try --mem-per-cpu=4G, and raise the limit of the cgroup that it was started in",
		"remedy/kind", MM_REMEDY_OUTER_LIMIT);
	assert_detail_is_kept("more --mem will not help: start it where more memory is free",
			      "remedy/kind", MM_REMEDY_MOVE);
	assert_detail_is_kept("cancelling the interactive shell, as oom=job asks", "actions/0/kind",
			      "other");
	assert_detail_is_kept("sending SIGUSR1 to the job's srun steps; none runs here, and the "
			      "batch script needs signal=B:USR1",
			      "actions/0/kind", "other");
}

TEST(fields_decide_the_words_unless_their_kind_is_unknown)
{
	struct json_object *old = stored_record(FINDINGS_0_4, 0);
	struct json_object *stored = rewritten(old, false);
	struct json_object *copy;
	struct json_object *details;

	json_pointer_set(&stored, "/findings/0/details/2", json_object_new_string("other words"));
	json_pointer_set(&stored, "/findings/0/details/3", json_object_new_string("a new action"));
	json_pointer_set(&stored, "/findings/0/actions/0/kind", json_object_new_string("new"));
	copy = rewritten(stored, true);
	assert_int_equal(json_pointer_get(copy, "/findings/0/details", &details), 0);
	assert_contains(json_object_get_string(details),
			"\"try --mem=400M, and set max=150M\", \"a new action\"");
	json_object_put(old);
	json_object_put(stored);
	json_object_put(copy);
}

TEST(slurms_start_time_is_optional_and_kept)
{
	struct json_object *stored = json_object_from_file(FORMAT_1_RECORD);
	struct json_object *copy = rewritten(stored, false);

	assert_null(json_object_object_get(copy, "slurm_start_time"));
	json_object_put(copy);
	json_object_object_add(stored, "slurm_start_time", json_object_new_int(1700000000));
	copy = rewritten(stored, false);
	assert_kept(stored, copy);
	json_object_put(stored);
	json_object_put(copy);
}

TEST(the_public_form_has_every_promised_field)
{
	static const char *const pointers[] = {
		"/format",
		"/cluster",
		"/job_id",
		"/restart_count",
		"/array_job_id",
		"/array_task_id",
		"/het_job_id",
		"/uid",
		"/start_time",
		"/end_time",
		"/model",
		"/request_bytes",
		"/peak_bytes",
		"/peak_range_bytes/1",
		"/oom_kills",
		"/advice_mem_bytes",
		"/complete",
		"/findings/0/kind",
		"/findings/0/node",
		"/findings/0/step",
		"/findings/0/rank",
		"/findings/0/bytes",
		"/findings/0/text",
		"/nodes/0/name",
		"/nodes/0/request_bytes",
		"/nodes/0/peak_bytes",
		"/nodes/0/limit_high_bytes",
		"/nodes/0/limit_max_bytes",
		"/nodes/0/tasks/0/step",
		"/nodes/0/tasks/0/rank",
		"/nodes/0/tasks/0/peak_bytes",
	};
	struct json_object *stored = json_object_from_file(FORMAT_1_RECORD);
	struct json_object *job = rewritten(stored, true);

	for (size_t i = 0; i < MM_COUNT(pointers); i++)
		if (json_pointer_get(job, pointers[i], NULL) != 0)
			fail_msg("no %s", pointers[i]);
	assert_null(json_object_object_get(job, "het_job_id"));
	json_object_put(stored);
	json_object_put(job);
}

TEST(a_truncated_record_is_refused)
{
	struct json_object *stored = json_object_from_file(FORMAT_1_RECORD);
	const char *text = json_object_to_json_string(stored);
	struct mm_node_record record;
	struct mm_error error;

	for (size_t length = 0; length < strlen(text); length += 7)
		assert_int_equal(read_text(text, length, &record, &error), -1);
	json_object_put(stored);
}

TEST(a_wrong_value_is_refused_by_name)
{
	static const char *const cases[][3] = {
		{ "/node/peak_bytes", "-1", "\"peak_bytes\"" },
		{ "/node/peak_range_bytes", "[1]", "\"peak_range_bytes\"" },
		{ "/node/tasks/0/rank", "\"one\"", "\"rank\"" },
		{ "/node/steps", "{}", "\"steps\"" },
		{ "/findings/0/details", "[1]", "\"details\"" },
		{ "/findings/0/actions", "[{}]", "\"line\"" },
		{ "/node", "3", "is missing or invalid" },
		{ "/format", "2", "format 2 needs a newer mem-model" },
	};

	for (size_t i = 0; i < MM_COUNT(cases); i++) {
		struct json_object *stored = json_object_from_file(FORMAT_1_RECORD);
		struct mm_node_record record;
		struct mm_error error;
		const char *text;

		json_pointer_set(&stored, cases[i][0], json_tokener_parse(cases[i][1]));
		text = json_object_to_json_string(stored);
		assert_int_equal(read_text(text, strlen(text), &record, &error), -1);
		assert_contains(error.text, cases[i][2]);
		json_object_put(stored);
	}
}
