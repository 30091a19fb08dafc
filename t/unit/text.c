#include "unit.h"

#include "base/list.h"
#include "base/path.h"
#include "base/text.h"

static void assert_scrubbed(const char *typed, const char *expected)
{
	char text[64];

	MM_COPY(text, typed);
	mm_scrub(text);
	assert_string_equal(text, expected);
}

TEST(scrubbing_removes_what_steers_a_terminal)
{
	assert_scrubbed("a\nb\r\033[2Jc\x7f", "a?b??[2Jc?");
	assert_scrubbed("\xc2\x9b"
			"1m",
			"??1m");
	assert_scrubbed((const char[]){ '\xe2', '\x80', '\xae', 'x', 0 }, "???x");
}

TEST(scrubbing_keeps_good_utf8_only)
{
	assert_scrubbed("größe 模型 🧬", "größe 模型 🧬");
	assert_scrubbed("\xc0\x8a \xed\xa0\x80 \xff cut\xe6\xa8", "?? ??? ? cut??");
}

TEST(a_list_keeps_its_elements_as_it_grows_and_after_it_is_cut)
{
	size_t *list = NULL;
	size_t count = 0;

	for (size_t i = 0; i < 100; i++)
		*MM_PUSH(list, count) = i;
	count = 3;
	for (size_t i = 3; i < 300; i++)
		*MM_PUSH(list, count) += i;
	for (size_t i = 0; i < 300; i++)
		assert_int_equal(list[i], i);
	free(list);
}

TEST(numbers_are_digits_alone)
{
	static const char *const bad[] = { "", "-1", "+1", " 1", "1x", "18446744073709551616" };
	uint64_t number = 0;

	assert_true(mm_parse_number("0042", &number));
	for (size_t i = 0; i < MM_COUNT(bad); i++)
		assert_false(mm_parse_number(bad[i], &number));
	assert_int_equal(number, 42);
}

TEST(file_names_expand_as_in_slurm)
{
	struct mm_filename_values values = { 42, 40, 2, "100%j", "alice", "n1" };
	struct mm_error error;
	char path[64];

	assert_int_equal(mm_filename_expand(" %u/%x-%A_%3a.%j.%N%%\r", &values, path, 64, &error),
			 0);
	assert_string_equal(path, "alice/100%j-40_002.42.n1%");
	values.array_job_id = values.array_task_id = MM_UNKNOWN;
	assert_int_equal(mm_filename_expand("%A_%a", &values, path, 64, &error), 0);
	assert_string_equal(path, "42_4294967294");
	assert_int_equal(mm_filename_expand("%x%x", &values, path, 8, &error), -1);
}

TEST(bad_file_names_are_refused_with_the_cause)
{
	char long_name[MM_FILENAME_MAX_LENGTH + 2] = "";
	const char *const cases[][2] = {
		{ "m-%t.json", "'%t'" },
		{ "m%", "unknown pattern" },
		{ " ", "empty" },
		{ "logs/", "folder" },
		{ "~/m.json", "not expanded" },
		{ long_name, "longer than 1024" },
	};
	struct mm_error error;

	memset(long_name, 'x', sizeof(long_name) - 1);
	for (size_t i = 0; i < MM_COUNT(cases); i++) {
		assert_int_equal(mm_filename_check(cases[i][0], &error), -1);
		assert_contains(error.text, cases[i][1]);
	}
}
