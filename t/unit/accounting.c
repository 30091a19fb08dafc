#include "folder.h"
#include "records.h"

#include "base/notation.h"
#include "publish/collect.h"
#include "publish/migration.h"
#include "publish/queue.h"
#include "publish/slurmdbd.h"
#include "store/pending.h"
#include "store/records.h"

#include <fcntl.h>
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

static const struct mm_job_key key = { "c", 1000, 4182 };
static const struct mm_store store = { .path = "store", .open_to_all = true };

static int enter_empty_folder(void **state __attribute__((unused)))
{
	return make_folder();
}

static bool exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

static void age(const char *link, long seconds)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { time(NULL) - seconds, 0 } };

	assert_int_equal(utimensat(AT_FDCWD, link, times, AT_SYMLINK_NOFOLLOW), 0);
}

/* The job has three nodes, of which n1 leads. */
static void report_from(const char *node)
{
	struct mm_node_record record = node_record(node, 1000, 5);
	struct mm_error error;

	if (strcmp(node, "n1") == 0)
		record = as_lead(record, 3, 0);
	assert_true(mm_store_save(&store, &record, &error) >= 0);
}

static bool becomes_pending(bool early)
{
	mm_pending_remove(&store, key);
	mm_collect_prepare(&store, early);
	return mm_is_pending(&store, key);
}

FOLDER_TEST(a_damaged_record_stays_pending_and_does_not_hide_why_slurm_failed)
{
	const struct mm_site site = { .store = store };
	struct mm_collection collection = { .site = &site, .max_jobs = 1, .failure = { "down" } };
	struct mm_error error;

	assert_int_equal(close(mm_store_open_job(&store, key, MM_TO_WRITE, &error)), 0);
	assert_int_equal(mknod("store/c/1000/0/4182/n1.1.1.json", S_IFREG | 0600, 0), 0);
	assert_int_equal(mm_pending_add(&store, key, &error), 0);
	assert_int_equal(mm_collect(&collection, &error), 0);
	assert_true(mm_is_pending(&store, key));
	assert_string_equal(collection.failure.text, "down");
}

FOLDER_TEST(a_token_is_checked_once_more_after_15_minutes_even_if_it_was_checked_early)
{
	mm_queue_add_check(&store, key);
	assert_false(becomes_pending(false));
	assert_true(becomes_pending(true));
	age("store/.queue/900:4182.1000.c", 901);
	assert_true(becomes_pending(false));
	assert_false(becomes_pending(true));
}

FOLDER_TEST(a_late_node_makes_the_job_pending_again)
{
	report_from("n1");
	mm_queue_add_partial(&store, key, 1);
	assert_false(becomes_pending(true));
	age("store/.queue/900+1:4182.1000.c", 901);
	assert_false(becomes_pending(false));
	report_from("n2");
	assert_false(becomes_pending(false));
	age("store/.queue/1800+1:4182.1000.c", 1801);
	assert_true(becomes_pending(false));
	assert_int_equal(rmdir("store/.queue"), 0);
}

FOLDER_TEST(late_nodes_are_awaited_for_a_day_and_no_longer)
{
	long waited = 0;
	char link[64];

	report_from("n1");
	mm_queue_add_partial(&store, key, 1);
	for (long wait = 900; waited < 86400; waited += wait, wait *= 2) {
		MM_FORMAT(link, "store/.queue/%ld+1:4182.1000.c", wait);
		age(link, wait + 1);
		assert_false(becomes_pending(false));
	}
	assert_int_equal(rmdir("store/.queue"), 0);
}

FOLDER_TEST(a_job_that_awaits_both_a_node_and_a_check_is_pending_only_once)
{
	report_from("n1");
	report_from("n2");
	mm_queue_add_partial(&store, key, 1);
	mm_queue_add_check(&store, key);
	age("store/.queue/900+1:4182.1000.c", 901);
	assert_false(becomes_pending(false));
	age("store/.queue/900:4182.1000.c", 901);
	assert_true(becomes_pending(false));
	assert_int_equal(rmdir("store/.queue"), 0);
}

static void count_job(struct mm_job_key job, void *count)
{
	assert_string_equal(job.cluster, "c");
	++*(int *)count;
}

FOLDER_TEST(taking_a_job_leaves_it_pending_and_leaves_later_entries_and_other_clusters)
{
	struct mm_error error;
	int count = 0;

	assert_int_equal(mm_queue_add(&store, key, &error), 0);
	assert_int_equal(mm_queue_add(&store, (struct mm_job_key){ "c:d.e", 1, 2 }, &error), 0);
	mm_queue_add_check(&store, key);
	mm_collect_prepare(&store, false);
	assert_int_equal(mm_queue_take(&store, "c", count_job, &count), 1);
	assert_int_equal(mm_queue_take(&store, "c", count_job, &count), 0);
	assert_int_equal(count, 1);
	assert_true(mm_is_pending(&store, key) && exists("store/.queue/900:4182.1000.c"));
	assert_true(exists("store/.queue/0:2.1.c:d.e"));
	mm_pending_remove(&store, (struct mm_job_key){ "c:d.e", 1, 2 });
	mm_collect_prepare(&store, false);
	assert_false(exists("store/.queue/0:2.1.c:d.e"));
}

FOLDER_TEST(a_check_that_an_earlier_release_lists_is_made_even_after_the_first_migration)
{
	assert_int_equal(mkdir("store", 0755) | mkdir("store/.recheck", 0700), 0);
	assert_false(becomes_pending(true));
	assert_int_equal(symlink("owed", "store/.recheck/4182.1000.c"), 0);
	assert_true(becomes_pending(true));
	assert_false(exists("store/.recheck/4182.1000.c"));
	age("store/.queue/900:4182.1000.c", 901);
	assert_true(becomes_pending(false));
}

FOLDER_TEST(a_late_node_reopens_a_job_that_an_earlier_release_published_in_part)
{
	report_from("n1");
	mm_migrate_partial(&store, key);
	assert_false(mm_is_pending(&store, key));
	assert_int_equal(symlink("yes", "store/c/1000/0/4182/published-in-part"), 0);
	mm_migrate_partial(&store, key);
	assert_true(mm_is_pending(&store, key));
}
