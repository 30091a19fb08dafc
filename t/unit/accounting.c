#include "records.h"

#include "accounting/collect.h"
#include "accounting/recheck.h"
#include "core/hostlist.h"
#include "slurm/comment.h"
#include "store/folders.h"
#include "store/pending.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char names[256];

static void add_name(const char *name, void *data)
{
	(void)data;
	MM_APPEND(names, "%s ", name);
}

TEST(a_node_list_is_spelt_out)
{
	static const char *const malformed[] = { "",	  "n[",	   "n[2-1]",
						 "n[1,]", "n[a]",  "n[0-99999999999]",
						 "n]",	  "n[0-]", "n[1[2]" };

	assert_true(mm_hostlist_each("a,n[08-10,7],r[1-2]g[0-1]x", add_name, NULL));
	assert_string_equal(names, "a n08 n09 n10 n7 r1g0x r1g1x r2g0x r2g1x ");
	for (size_t i = 0; i < MM_COUNT(malformed); i++)
		assert_false(mm_hostlist_each(malformed[i], add_name, NULL));
}

TEST(only_a_bare_token_may_be_replaced)
{
	struct mm_node_record record = as_lead(node_record("n1", 1000, 5), 2, 0);
	struct mm_job_record job = mm_job_record_of(&record);

	assert_string_equal(mm_token_of(&job).text,
			    "mem-model:v=1,peak=5,request=4294967296,oom=0,nodes=1/2");
	assert_true(mm_comment_is_ours(mm_token_of(&job).text));
	assert_true(mm_comment_is_ours(""));
	assert_false(mm_comment_is_ours("JS1:H4sI"));
	assert_false(mm_comment_is_ours("/1"));
	assert_false(mm_comment_is_ours("mem-model:v=1,peak=5,ticket=7"));
	assert_false(mm_comment_is_ours("mem-model:v=1,peak=5 see me"));
}

TEST(a_short_job_under_the_sites_default_is_not_published)
{
	struct mm_node_record record = node_record("n1", 1000, 5);
	struct mm_job_record job = mm_job_record_of(&record);
	struct mm_site site = { .publish_after_seconds = 101 };

	assert_true(mm_publish_is_wanted(&site, &job));
	record.by_default = true;
	assert_false(mm_publish_is_wanted(&site, &job));
	site.publish_after_seconds = 100;
	assert_true(mm_publish_is_wanted(&site, &job));
	record.steps_only = true;
	assert_false(mm_publish_is_wanted(&site, &job));
}

static struct mm_slurm_row row_in(const char *text, bool is_provisional)
{
	struct mm_node_record record = as_lead(node_record("n1", 100000, 5), 1, 0);
	struct mm_commented_job job = { .facts = record.job, .start_time = record.start_time };
	struct mm_commented_job other = { .facts.job_id = 4183 };
	struct mm_commented_job *jobs[] = { &other, &job };
	char lines[512];

	job.facts.is_provisional = is_provisional;
	MM_COPY(lines, text);
	mm_comments_match(&(struct mm_comment_batch){ .jobs = jobs, .count = 2 }, lines, "#");
	return job.row;
}

TEST(the_row_is_that_of_this_member_and_attempt)
{
	static const char others[] =
		"4182#4182#1001#100000#COMPLETED##\n4182#4182#1000#99100#REQUEUED##\n";
	struct mm_slurm_row row =
		row_in("4183#4182_1#1000#100000#COMPLETED##\n4182#4182_2#1000#99990#REQUEUED##\n"
		       "4182#4182_2#1000#100000#FAILED#\nsecond line#\n"
		       "4182#4182_2#1000#100009#RUNNING##\n",
		       false);

	assert_string_equal(row.id.text, "4182_2");
	assert_true(row.distance == 0 && row.has_ended && row.is_superseded);
	assert_false(mm_comment_is_ours(row.comment));
	assert_string_equal(row_in(others, false).id.text, "");
}

TEST(a_start_that_slurmctld_did_not_confirm_may_be_after_that_of_the_row)
{
	assert_true(row_in("4182#4182#1000#99998#CANCELLED##\n", true).has_ended);
	assert_false(row_in("4182#4182#1000#99998#CANCELLED##\n", false).has_ended);
}

TEST(a_resized_job_has_its_last_row)
{
	struct mm_slurm_row row = row_in("4182#4182#1000#100000#RESIZING##\n"
					 "4182#4182#1000#100500#RESIZING##\n"
					 "4182#4182#1000#100900#CANCELLED##\n",
					 false);

	assert_true(row.has_ended && !row.is_superseded);
	assert_false(row_in("4182#4182#1000#100000#RESIZING##\n", false).has_ended);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int kind __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

TEST(a_damaged_record_stays_pending_and_does_not_hide_why_slurm_failed)
{
	const struct mm_job_key key = { "c", 1000, 4182 };
	struct mm_site site = { .store.path = "/tmp/mem-model-store-XXXXXX" };
	struct mm_collection collection = { .site = &site, .max_jobs = 1, .failure = { "down" } };
	struct mm_error error;
	char path[PATH_MAX];

	assert_non_null(mkdtemp(site.store.path));
	assert_int_equal(close(mm_store_open_job(&site.store, key, MM_TO_WRITE, &error)), 0);
	mm_store_name_folder(&site.store, key, path);
	MM_APPEND(path, "/n1.1.1.json");
	assert_int_equal(mknod(path, S_IFREG | 0600, 0), 0);
	assert_int_equal(mm_pending_add(&site.store, key, &error), 0);
	assert_int_equal(mm_collect(&collection, &error), 0);
	assert_true(mm_is_pending(&site.store, key));
	assert_string_equal(collection.failure.text, "down");
	nftw(site.store.path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bool becomes_pending(const struct mm_store *store, struct mm_job_key key, bool early)
{
	mm_pending_remove(store, key);
	mm_recheck_make_pending(store, early);
	return mm_is_pending(store, key);
}

TEST(a_token_is_checked_once_more_after_15_minutes_even_if_it_was_checked_early)
{
	const struct mm_job_key key = { "c", 1000, 4182 };
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { time(NULL) - 901, 0 } };
	struct mm_store store = { .path = "/tmp/mem-model-store-XXXXXX" };
	char link[PATH_MAX];

	assert_non_null(mkdtemp(store.path));
	mm_recheck_add(&store, key);
	assert_false(becomes_pending(&store, key, false));
	assert_true(becomes_pending(&store, key, true));
	MM_FORMAT(link, "%s/.recheck/4182.1000.c", store.path);
	assert_int_equal(utimensat(AT_FDCWD, link, times, AT_SYMLINK_NOFOLLOW), 0);
	assert_true(becomes_pending(&store, key, false));
	assert_false(becomes_pending(&store, key, true));
	nftw(store.path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

RUN_TESTS(cmocka_unit_test(
		  a_token_is_checked_once_more_after_15_minutes_even_if_it_was_checked_early),
	  cmocka_unit_test(a_start_that_slurmctld_did_not_confirm_may_be_after_that_of_the_row),
	  cmocka_unit_test(a_resized_job_has_its_last_row),
	  cmocka_unit_test(a_node_list_is_spelt_out),
	  cmocka_unit_test(only_a_bare_token_may_be_replaced),
	  cmocka_unit_test(a_short_job_under_the_sites_default_is_not_published),
	  cmocka_unit_test(the_row_is_that_of_this_member_and_attempt),
	  cmocka_unit_test(a_damaged_record_stays_pending_and_does_not_hide_why_slurm_failed))
