#include "records.h"

#include "record/format.h"

#include <json.h>

/* Written by release 0.1. Every later release must read all of it: never edit it. */
#define FORMAT_1_RECORD MM_TEST_DATA "/record-format-1.json"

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

RUN_TESTS(cmocka_unit_test(a_format_1_record_loses_no_field),
	  cmocka_unit_test(slurms_start_time_is_optional_and_kept),
	  cmocka_unit_test(the_public_form_has_every_promised_field),
	  cmocka_unit_test(a_truncated_record_is_refused),
	  cmocka_unit_test(a_wrong_value_is_refused_by_name))
