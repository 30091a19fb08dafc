#include "unit.h"

#include "base/text.h"
#include "config/site.h"

#include <unistd.h>

static struct mm_site site;
static struct mm_error error;

static struct mm_arguments arguments;

static char all_errors[65536];

static void add_error(const char *text, void *data)
{
	(void)data;
	MM_APPEND(all_errors, "%s\n", text);
}

static int read_text(const char *text)
{
	char path[] = "/tmp/mem-model-site-XXXXXX";
	int fd = mkstemp(path);
	int result;

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	close(fd);
	result = mm_site_read(path, arguments, &site, &error);
	*all_errors = '\0';
	mm_site_each_error(path, arguments, add_error, NULL);
	unlink(path);
	return result;
}

TEST(every_spelling_gives_the_same_settings)
{
	static const char *const texts[] = {
		"store-size=20G\nstore-age=30d\ncomment-field=SystemComment\n",
		"\xef\xbb\xbf[site]\r\n  Store_Size = 20 gb # disk\r\n\tSTORE-AGE: \"30 Days\" ; a "
		"month\r\n\r\n# x\r\ncomment-field='systemcomment'",
	};

	for (size_t i = 0; i < MM_COUNT(texts); i++) {
		assert_int_equal(read_text(texts[i]), 0);
		assert_int_equal(site.store.max_size_bytes, 20 * MM_GIB);
		assert_int_equal(site.store.max_age_seconds, 30 * 86400);
		assert_int_equal(site.comment_field, MM_SYSTEM_COMMENT);
	}
}

TEST(with_no_file_the_store_has_one_gib_and_the_token_goes_to_admin_comment)
{
	assert_int_equal(
		mm_site_read("/nowhere/mem-model.conf", (struct mm_arguments){ 0 }, &site, &error),
		0);
	assert_int_equal(site.store.max_size_bytes, MM_GIB);
	assert_int_equal(site.comment_field, MM_ADMIN_COMMENT);
}

TEST(a_bad_line_is_named_and_the_store_is_still_found)
{
	static const char *const cases[][2] = {
		{ "store-sise=1G",
		  "line 2: unknown key 'store-sise' (did you mean 'store-size'?)" },
		{ "store-size=50%", "line 2: '50%' is not a valid store size" },
		{ "store-age=30", "line 2: '30' is not a length of time" },
		{ "store-age=1 month", "line 2: '1 month' is not" },
		{ "store-age=6M", "may be minutes or months" },
		{ "store-age=0", "would keep nothing" },
		{ "publish-wait=1h", "3s at most" },
		{ "ceiling=150", "'150' is not a valid ceiling" },
		{ "ceiling=99%", "100% or more" },
		{ "floor=1M", "16M or more" },
		{ "at-high=wait", "use lift, kill or throttle" },
		{ "swap=lots", "write slurm, none" },
		{ "models=shared,off", "is set by opt-out" },
		{ "opt-out=off", "unknown answer" },
		{ "# old Mac\rceiling=150%", "line 2: a carriage return" },
		{ "just words", "line 2: write KEY = VALUE" },
		{ "default=shared", "line 2: default was set on line 1" },
	};
	char text[1024];

	for (size_t i = 0; i < MM_COUNT(cases); i++) {
		MM_FORMAT(text, "default=observe\n%s\nstore=/shared\n", cases[i][0]);
		assert_int_equal(read_text(text), -1);
		assert_contains(error.text, cases[i][1]);
		assert_string_equal(site.store.path, "/shared");
		assert_string_equal(site.default_spec, "");
	}
	MM_FORMAT(text, "# %0300d\nstore=/%0300d\n", 0, 0);
	assert_int_equal(read_text(text), -1);
	assert_contains(error.text, "line 2: a line must be");
}

TEST(every_bad_line_and_argument_is_named)
{
	char *words[] = { "swap=lots" };

	arguments = (struct mm_arguments){ 1, words };
	assert_int_equal(read_text("one\nstore=/shared\n[two\nfloor=1M\n  three\n"), -1);
	arguments.count = 0;
	assert_contains(error.text,
			", line 1: write KEY = VALUE; line 3: write KEY = VALUE; line 4: ");
	assert_contains(error.text, "; line 5: write KEY = VALUE; plugstack.conf, at 'swap=lots'");
	assert_null(strstr(error.text, "doctor"));
	assert_string_equal(site.store.path, "/shared");
}

TEST(many_bad_lines_give_a_short_message_and_a_full_list)
{
	char text[2048] = "";
	unsigned long last_named;
	char *rest;

	for (int i = 0; i < 300; i++)
		MM_APPEND(text, "oops\n");
	assert_int_equal(read_text(text), -1);
	assert_in_range(strlen(error.text), 1, 600);
	last_named = strtoul(strrchr(error.text, ',') + 1, &rest, 10);
	MM_FORMAT(text, "; and %lu more; see mem-model doctor", 300 - last_named);
	assert_string_equal(rest, text);
	for (int i = 1; i <= 300; i++) {
		MM_FORMAT(text, ", line %d: write KEY = VALUE\n", i);
		assert_contains(all_errors, text);
	}
}

static bool allows(const char *text)
{
	struct mm_spec spec;

	assert_int_equal(mm_spec_parse(text, &spec, &error), 0);
	return mm_rules_check(&site.rules, &spec, &error) == 0;
}

TEST(retry_needs_auto_among_the_models)
{
	assert_int_equal(read_text(""), 0);
	assert_true(allows("auto") && allows("shared,retry=2"));
	assert_int_equal(read_text("models = shared\n"), 0);
	assert_false(allows("auto") || allows("shared,retry=2"));
	assert_true(allows("shared,retry=0"));
}

TEST(a_default_may_not_lower_and_a_site_may_vouch_for_its_job_submit_plugin)
{
	assert_int_equal(read_text("default = auto,lower=yes\n"), -1);
	assert_contains(error.text, "leave lower=yes out of the default");
	assert_int_equal(read_text("default = auto,lower=no\n"), 0);
	assert_false(site.lowers_with_job_submit);
	assert_int_equal(read_text("Lower_With_Job_Submit = Yes\n"), 0);
	assert_true(site.lowers_with_job_submit);
	assert_int_equal(read_text("lower-with-job-submit = perhaps\n"), -1);
	assert_false(site.lowers_with_job_submit);
}

TEST(the_cap_for_retries_may_differ_by_partition)
{
	static const char *const bad[] = {
		"retry-max = 4G 8G\n",		"retry-max = 4G, 8G\n", "retry-max = 200%\n",
		"retry-max = a:1G, a:2G\n",	"retry-max = :1G\n",	"retry-max = 4\n",
		"retry-max = 4G,\u00a0big:1T\n"
	};

	assert_int_equal(read_text("Retry_Max = 4 gb , big : 1T,test:Unlimited\r\n"), 0);
	assert_int_equal(mm_retry_cap_bytes(&site.retry_caps, "bigger"), 4 * MM_GIB);
	assert_int_equal(mm_retry_cap_bytes(&site.retry_caps, "big"), MM_TIB);
	assert_int_equal(mm_retry_cap_bytes(&site.retry_caps, "test"), MM_UNLIMITED);
	assert_int_equal(mm_retry_cap_bytes(&site.retry_caps, "test,big"), MM_TIB);
	for (size_t i = 0; i < MM_COUNT(bad); i++)
		assert_int_equal(read_text(bad[i]), -1);
}

TEST(the_site_says_what_users_may_pick)
{
	assert_int_equal(read_text("models = Shared per_task\nfloor=32M\n"), 0);
	assert_true(allows("shared,max=32") && allows("per-task,task-max=4") && allows("off"));
	assert_false(allows("shared,max=31") || allows("per-task,task-max=3") || allows("observe"));
	assert_int_equal(read_text("default=observe\nopt-out=No\n"), 0);
	assert_true(allows("observe") && allows("shared,high=64"));
	assert_false(allows("off") || allows("shared,high=63"));
	assert_int_equal(read_text("default=shared\nopt-out=false\n"), 0);
	assert_false(allows("off") || allows("observe"));
	assert_int_equal(read_text("default=shared\nopt-out=no\nmodels=shared\nbroken\n"), -1);
	assert_true(allows("off") && allows("observe"));
}

TEST(keys_in_plugstack_conf_win_and_a_bad_one_is_named)
{
	char *words[] = { "Ceiling=150%", "default=shared,warn=80%", "at-high" };

	arguments = (struct mm_arguments){ 2, words };
	assert_int_equal(read_text("ceiling=110%\nswap=none\n"), 0);
	assert_int_equal(site.rules.ceiling.amount, MM_FULL_SHARE / 2 * 3);
	assert_int_equal(site.rules.swap.kind, MM_SIZE_BYTES);
	assert_string_equal(site.default_spec, "shared,warn=80%");
	arguments.count = 3;
	assert_int_equal(read_text(""), -1);
	assert_contains(error.text, "plugstack.conf, at 'at-high': write KEY=VALUE");
	arguments.count = 0;
}

TEST(borrow_is_no_or_yes_or_a_cap_however_it_is_spelt)
{
	static const struct {
		const char *text;
		uint64_t share;
	} cases[] = {
		{ "", 0 },
		{ "borrow = No\n", 0 },
		{ "borrow = 0\n", 0 },
		{ " BORROW=YES \r\n", MM_UNLIMITED },
		{ "borrow = \"true\" # why not\n", MM_UNLIMITED },
		{ "borrow=400%\n", 4 * MM_FULL_SHARE },
		{ "Borrow : 400 %\n", 4 * MM_FULL_SHARE },
		{ "borrow = 150.5%\n", MM_FULL_SHARE / 1000 * 1505 },
	};

	for (size_t i = 0; i < MM_COUNT(cases); i++) {
		assert_int_equal(read_text(cases[i].text), 0);
		assert_int_equal(site.borrow_share, cases[i].share);
		assert_false(site.lowers);
	}
}

TEST(a_bad_borrow_lends_nothing)
{
	static const char *const values[] = { "100%",  "50%", "0%",    "400",	"4G",
					      "-400%", "4x",  "maybe", "400%%", "yes no" };
	char text[64];

	for (size_t i = 0; i < MM_COUNT(values); i++) {
		MM_FORMAT(text, "lower = yes\nborrow = %s\n", values[i]);
		assert_int_equal(read_text(text), -1);
		assert_contains(error.text,
				"is not a valid value of borrow; write no, yes, or a cap");
		assert_int_equal(site.borrow_share, 0);
		assert_false(site.lowers);
	}
}

TEST(lower_needs_borrow_from_either_place)
{
	char *words[] = { "borrow=400%" };

	assert_int_equal(read_text(" Lower = YES \nborrow = yes\n"), 0);
	assert_true(site.lowers);
	assert_int_equal(read_text("lower = no\n"), 0);
	assert_int_equal(read_text("borrow = yes\nlower = 400%\n"), -1);
	assert_false(site.lowers);
	assert_int_equal(read_text("lower = yes\nborrow = no\n"), -1);
	assert_int_equal(read_text("lower = yes\n"), -1);
	assert_contains(all_errors, "lower = yes needs borrowing");
	assert_false(site.lowers);
	arguments = (struct mm_arguments){ 1, words };
	assert_int_equal(read_text("lower = yes\n"), 0);
	arguments.count = 0;
	assert_true(site.lowers);
}
