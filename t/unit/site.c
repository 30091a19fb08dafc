#include "unit.h"

#include "config/site.h"
#include "core/text.h"

#include <unistd.h>

static struct mm_site site;
static struct mm_error error;

static int read_text(const char *text)
{
	char path[] = "/tmp/mem-model-site-XXXXXX";
	int fd = mkstemp(path);
	int result;

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	close(fd);
	result = mm_site_read(path, (struct mm_arguments){ 0 }, &site, &error);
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
		assert_int_equal(site.store.most_bytes, 20 * MM_GIB);
		assert_int_equal(site.store.most_seconds, 30 * 86400);
		assert_int_equal(site.comment_field, MM_SYSTEM_COMMENT);
	}
}

TEST(with_no_file_the_store_has_one_gib_and_the_token_goes_to_admin_comment)
{
	assert_int_equal(
		mm_site_read("/nowhere/mem-model.conf", (struct mm_arguments){ 0 }, &site, &error),
		0);
	assert_int_equal(site.store.most_bytes, MM_GIB);
	assert_int_equal(site.comment_field, MM_ADMIN_COMMENT);
}

TEST(a_bad_line_is_named_and_the_store_is_still_found)
{
	static const char *const cases[][2] = {
		{ "store-sise=1G",
		  "line 2: unknown key 'store-sise' (did you mean 'store-size'?)" },
		{ "store-size=50%", "line 2: '50%' is no size" },
		{ "store-age=30", "line 2: '30' is not a length of time" },
		{ "store-age=1 month", "line 2: '1 month' is not" },
		{ "store-age=6M", "may be minutes or months" },
		{ "store-age=0", "would keep nothing" },
		{ "publish-wait=1h", "3s at most" },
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

RUN_TESTS(cmocka_unit_test(every_spelling_gives_the_same_settings),
	  cmocka_unit_test(with_no_file_the_store_has_one_gib_and_the_token_goes_to_admin_comment),
	  cmocka_unit_test(a_bad_line_is_named_and_the_store_is_still_found))
