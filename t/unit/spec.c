#include "unit.h"

#include "base/text.h"
#include "limits/spec.h"

static struct mm_spec parsed(const char *text)
{
	struct mm_spec spec = { 0 };
	struct mm_error error;

	if (mm_spec_parse(text, &spec, &error) < 0)
		fail_msg("%s: %s", text, error.text);
	return spec;
}

TEST(every_spelling_of_a_size_gives_the_same_bytes)
{
	static const char *const spellings[] = {
		"shared,max=4096",     "shared,max=4G",	   "shared,max=4gb",
		"shared,max=4GiB",     "SHARED,MAX=4096m", " Shared , max = 4 G \r\n",
		"shared,max=4194304K", "shared,max=4.0g,", "shared,max=.00390625T",
	};

	for (size_t i = 0; i < MM_COUNT(spellings); i++)
		assert_int_equal(mm_size_bytes(parsed(spellings[i]).sizes[MM_KEY_MAX], 0),
				 4 * MM_GIB);
	assert_int_equal(parsed("shared,high=1.5GiB").sizes[MM_KEY_HIGH].amount, MIB(1536));
}

TEST(a_percentage_is_of_the_request)
{
	assert_int_equal(mm_size_bytes(parsed("shared,max=150%").sizes[MM_KEY_MAX], MIB(200)),
			 MIB(300));
	assert_int_equal(mm_size_bytes(parsed("shared,max=12.5 %").sizes[MM_KEY_MAX], 64 * MM_TIB),
			 8 * MM_TIB);
	/* Half a millionth rounds up. */
	assert_int_equal(parsed("shared,max=10.90345%").sizes[MM_KEY_MAX].amount, 109035);
}

TEST(a_refusal_names_the_value_and_the_remedy)
{
	static const char *const cases[][2] = {
		{ "auto,retry=11", "retry=11 is not a count from 0 to 10" },
		{ "auto,retry=-1", "retry=-1 is not a count" },
		{ "auto,retry-max=50%", "retry-max=50% leaves no room to grow" },
		{ "auto,retry-max=4", "or retry=N for a number of retries" },
		{ "auto,lower=maybe", "no or yes" },
		{ "shared,retry=2,lower=yes", "only auto lowers a request; write auto,lower=yes" },
		{ "auto,lower=yes,retry=0", "a lowered job needs a retry" },
		{ "shared,retry-max=4G", "there are none; add retry=2" },
		{ "shraed", "unknown model 'shraed' (did you mean 'shared'?); use shared, "
			    "per-task, auto, observe or off" },
		{ "obs", "did you mean 'observe'" },
		{ "banana", "unknown model 'banana'; use" },
		{ "", "does not start with a model" },
		{ "max=4G", "such as shared,max=4G" },
		{ "profile=heap", "such as shared,profile=heap" },
		{ "shared,profile=yes", "heap" },
		{ "shared max=4G", "a model and a comma" },
		{ "shared,mx=4G",
		  "unknown key 'mx' (did you mean 'max'?); use max, high, "
		  "task-max, warn, signal, oom, history, retry, retry-max, lower or profile" },
		{ "shared,hihg=4G", "did you mean 'high'" },
		{ "shared,max", "max needs a size" },
		{ "shared,max=4X", "'4X' is not a size; write 4096 (MiB), 512M, 4G" },
		{ "shared,max=-4G", "'-4G' is not a size" },
		{ "shared,max=1e9", "'1e9' is not a size" },
		{ "shared,max=1,5G", "comma inside a number" },
		{ "shared,max=4294967296", "too large" },
		{ "shared,max=99999999999999999999999T", "too large" },
		{ "shared,max=1G,task-max=2G", "task-max=2G is above max=1G" },
		{ "observe,task-max=1G", "takes no task-max" },
		{ "shared,high=0%", "leaves no memory" },
		{ "shared,max=1G,max=2G", "given twice" },
		{ "shared,high=8G,max=4G", "high=8G is above max=4G" },
		{ "shared,high=90%,max=80%", "high=90% is above max=80%" },
		{ "observe,max=1G", "'observe' sets no limit" },
		{ "shared,warn=100%", "would come too late" },
		{ "shared,warn=0", "or warn=off" },
		{ "shared,warn=0.9", "a share such as 90%" },
		{ "shared,max=1G,warn=2G", "warn=2G is not under max=1G" },
		{ "shared,warn=off,signal=USR1", "drop one" },
		{ "shared,signal=USR3", "USR3" },
		{ "shared,oom=tsak", "did you mean 'task'" },
		{ "a\nmem-model: b", "'a?mem-model: b'" },
	};
	struct mm_spec spec;
	struct mm_error error;

	for (size_t i = 0; i < MM_COUNT(cases); i++) {
		assert_int_equal(mm_spec_parse(cases[i][0], &spec, &error), -1);
		assert_contains(error.text, cases[i][1]);
	}
}

TEST(a_value_past_the_length_limit_is_refused)
{
	char text[MM_SPEC_MAX_LENGTH + 2];
	struct mm_spec spec;
	struct mm_error error;

	MM_FORMAT(text, "%-*s", MM_SPEC_MAX_LENGTH, "off");
	assert_int_equal(parsed(text).model, MM_MODEL_OFF);
	MM_FORMAT(text, "%-*s", MM_SPEC_MAX_LENGTH + 1, "off");
	assert_int_equal(mm_spec_parse(text, &spec, &error), -1);
	assert_contains(error.text, "longer than 256 bytes");
}

TEST(specs_are_equal_by_meaning)
{
	struct mm_spec a = parsed("shared,max=1G,high=512");
	struct mm_spec b = parsed("Shared,high=0.5g,max=1024");
	struct mm_spec c = parsed("shared,max=1G");

	assert_true(mm_spec_equal(&a, &b));
	assert_false(mm_spec_equal(&a, &c));
}

static bool may_lower(const char *text)
{
	struct mm_error error;
	struct mm_spec spec;

	assert_int_equal(mm_spec_parse(text, &spec, &error), 0);
	return spec.may_lower;
}

TEST(only_lower_yes_lets_auto_lower_a_request)
{
	assert_true(may_lower("auto,lower=yes") && may_lower(" AUTO , Lower = YES ,retry=1"));
	assert_false(may_lower("auto") || may_lower("auto,lower=no") ||
		     may_lower("shared,lower=no"));
}

TEST(every_spelling_of_a_signal_is_the_same)
{
	struct mm_spec plain = parsed("shared,signal=B:USR1,oom=job");
	struct mm_spec typed = parsed("shared, Signal = b:sigusr1 ,OOM=Job");
	struct mm_spec number = parsed("shared,oom=job,signal=B:10");
	struct mm_spec tasks = parsed("shared,oom=job,signal=10");

	assert_true(mm_spec_equal(&plain, &typed));
	assert_true(mm_spec_equal(&plain, &number));
	assert_false(mm_spec_equal(&plain, &tasks));
}

TEST(report_levels_are_words_too)
{
	enum mm_report_level level = MM_REPORT_NONE;
	struct mm_error error;

	assert_int_equal(mm_report_level_parse(" FULL\r", &level, &error), 0);
	assert_int_equal(level, MM_REPORT_FULL);
	assert_int_equal(mm_report_level_parse("ful", &level, &error), -1);
	assert_contains(error.text, "did you mean 'full'");
}

TEST(sizes_print_as_people_read_and_type_them)
{
	assert_string_equal(mm_size_human(4096).text, "0 MiB");
	assert_string_equal(mm_size_human(MIB(5) / 2).text, "2.5 MiB");
	assert_string_equal(mm_size_human(MIB(400)).text, "400 MiB");
	assert_string_equal(mm_size_human(MM_GIB - 1).text, "1.0 GiB");
	assert_string_equal(mm_size_human(3 * MM_TIB).text, "3.0 TiB");
	assert_string_equal(mm_size_option(MIB(1800)).text, "1800M");
	assert_string_equal(mm_size_option(4 * MM_GIB).text, "4G");
}

TEST(random_text_is_accepted_or_refused_in_one_line)
{
	static const char *const pieces[] = { "shared", "off", ",", "=", "max", "high", "9", "64",
					      ".",	"%",   "G", " ", "\n",	"\xff", "ib" };
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++) {
		char text[128] = "";
		struct mm_spec spec;
		struct mm_error error = { "" };

		for (uint64_t count = random_below(&seed, 12); count > 0; count--)
			mm_format(text + strlen(text), 8, "%s",
				  pieces[random_below(&seed, MM_COUNT(pieces))]);
		if (mm_spec_parse(text, &spec, &error) == 0)
			assert_in_range(spec.model, MM_MODEL_SHARED, MM_MODEL_OFF);
		else
			assert_true(*error.text && !strchr(error.text, '\n'));
	}
}
