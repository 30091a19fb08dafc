/* Writing the job's figures into Slurm's accounting. */
#include "harness/harness.h"

#include "publish/queue.h"
#include "store/pending.h"
#include "store/records.h"

#include <sys/stat.h>
#include <unistd.h>

#define TOKEN "mem-model:v=1,peak=52428800,request=209715200,oom=0,nodes=1/1"

static struct step *run_job_with(struct job_options options, uint64_t ms)
{
	struct step *batch;

	options.request_bytes = MIB(200);
	options.spec = "shared";
	allocate_job_with(options);
	batch = start_step(.name = "batch");
	set_need(batch->tasks[0], MIB(50));
	advance(ms);
	return batch;
}

static struct step *run_job(const char *site)
{
	return run_job_with((struct job_options){ .site = site }, SECONDS(2));
}

MONITOR_TEST(slurmctld_has_the_token_before_the_job_ends_and_slurmdbd_is_not_asked)
{
	struct step *batch = run_job(NULL);

	assert_true(is_pending());
	end_step(batch, 0);
	assert_string_equal(shared->slurm.comment, TOKEN);
	/* Slurm's own clean-up must not make the token look out of date. */
	add_to_counter(batch->job, ANON, (int64_t)MIB(60));
	advance(SECONDS(1));
	finish_job();
	assert_int_equal(count_calls("slurmctld *"), 2);
	assert_int_equal(count_calls("sacct*"), 0);
	assert_int_equal(count_calls("syslog *"), 0);
	assert_false(is_pending());
}

MONITOR_TEST(a_slow_slurmctld_holds_the_job_for_publish_wait_at_most)
{
	struct step *batch = run_job("publish-wait = 2s");

	MM_COPY(shared->slurm.slow, "slurmctld update");
	shared->slurm.delay_ms = SECONDS(3600);
	assert_in_range(end_step(batch, 0), SECONDS(2) - 125, SECONDS(2));
	finish_job();
	assert_string_equal(shared->slurm.stored_comment, TOKEN);
}

MONITOR_TEST(another_field_is_written_once_slurmdbd_has_the_end_of_the_job)
{
	run_job("comment-field = SystemComment");
	shared->slurm.end_stored_ms = shared->now_ms + SECONDS(10);
	finish_job();
	assert_int_equal(count_calls("slurmctld update"), 0);
	assert_int_equal(count_calls("sacctmgr *"), 1);
	assert_true(call_time_ms("modify * SystemComment=" TOKEN " *", 0) >= SECONDS(12));
	assert_false(is_pending());
}

MONITOR_TEST(publishing_is_tried_again_until_slurmdbd_is_back)
{
	run_job("publish-wait = 0");
	MM_COPY(shared->slurm.failing, "sacct*");
	end_job();
	advance(SECONDS(10));
	assert_int_equal(count_calls("sacct *"), 2);
	assert_true(is_pending());
	MM_COPY(shared->slurm.failing, "");
	finish_job();
	assert_string_equal(shared->slurm.stored_comment, TOKEN);
	assert_false(is_pending());
}

MONITOR_TEST(with_slurmdbd_down_the_job_ends_at_once_and_is_left_to_collect)
{
	struct step *batch = run_job("publish-wait = 0");

	MM_COPY(shared->slurm.failing, "sacct*");
	assert_int_equal(end_step(batch, 0), 0);
	assert_true(finish_job()->complete);
	assert_int_equal(count_calls("sacct *"), 5);
	assert_int_equal(count_calls("syslog *Connection refused*"), 1);
	assert_true(is_pending());
}

MONITOR_TEST(a_comment_that_someone_else_wrote_is_left_alone)
{
	run_job(NULL);
	MM_COPY(shared->slurm.comment, "billing=42");
	finish_job();
	assert_string_equal(shared->slurm.stored_comment, "billing=42");
	assert_int_equal(count_calls("syslog info job 7: the token of job 7 *other text*"), 1);
	assert_false(is_pending());
}

MONITOR_TEST(comment_field_none_publishes_nothing)
{
	run_job("comment-field = none");
	finish_job();
	assert_int_equal(count_calls("slurmctld update") + count_calls("sacct*"), 0);
	assert_false(is_pending());
}

MONITOR_TEST(under_the_default_of_the_site_a_short_job_is_not_published)
{
	run_job_with((struct job_options){ .by_default = true, .site = "log-level = debug" },
		     SECONDS(59));
	assert_true(finish_job()->complete);
	assert_int_equal(count_calls("syslog debug * is skipped: *shorter than publish-after"), 1);
	assert_string_equal(shared->slurm.stored_comment, "");
	assert_false(is_pending());
}

MONITOR_TEST(under_the_default_of_the_site_a_job_of_a_minute_is_published)
{
	run_job_with((struct job_options){ .by_default = true }, SECONDS(60));
	finish_job();
	assert_string_equal(shared->slurm.stored_comment, TOKEN);
}

static bool is_queued_as(const char *label)
{
	struct stat status;
	char name[64];

	MM_FORMAT(name, "store/.queue/%s:%d.%u.demo", label, JOB_ID, getuid());
	return lstat(test_path(name).text, &status) == 0;
}

MONITOR_TEST(a_token_that_replaces_an_earlier_one_is_checked_again)
{
	run_job("comment-field = Comment");
	MM_COPY(shared->slurm.comment, "mem-model:v=1,peak=5");
	finish_job();
	assert_string_equal(shared->slurm.stored_comment, TOKEN);
	assert_true(is_queued_as("900"));
}

MONITOR_TEST(a_cancelled_job_is_published_through_slurmdbd)
{
	run_job(NULL);
	MM_COPY(shared->slurm.job_state, "CANCELLED");
	finish_job();
	assert_int_equal(count_calls("slurmctld update"), 0);
	assert_string_equal(shared->slurm.stored_comment, TOKEN);
	assert_false(is_queued_as("900"));
}

static struct mm_store test_store(void)
{
	struct mm_store store = { 0 };

	MM_COPY(store.path, test_path("store").text);
	return store;
}

static struct mm_job_key save_other_job(uint64_t job_id, uint64_t age_seconds)
{
	const struct mm_store store = test_store();
	struct mm_node_record record = stored_job()->nodes[0];
	struct mm_error error;

	record.job.job_id = job_id;
	record.saved_time -= age_seconds;
	record.end_time = record.saved_time;
	record.settled = true;
	assert_true(mm_store_save(&store, &record, &error) >= 0);
	return (struct mm_job_key){ "demo", getuid(), job_id };
}

/* As the monitors of other cancelled jobs leave them. */
static void queue_other_jobs(uint64_t count)
{
	const struct mm_store store = test_store();
	struct mm_error error;

	for (uint64_t i = 0; i < count; i++)
		assert_int_equal(mm_queue_add(&store, save_other_job(1000 + i, 0), &error), 0);
}

MONITOR_TEST(one_monitor_publishes_the_cancelled_jobs_of_all_a_hundred_at_a_time)
{
	const struct mm_store store = test_store();

	run_job(NULL);
	queue_other_jobs(999);
	MM_COPY(shared->slurm.job_state, "CANCELLED");
	finish_job();
	assert_int_equal(count_calls("modify job *"), 1000);
	assert_int_equal(count_calls("sacctmgr *"), 10);
	assert_int_equal(count_calls("sacct *"), 20);
	assert_contains(shared->slurm.other_comments[1248 % MAX_OTHER_JOBS], "peak=52428800");
	assert_false(mm_is_pending(&store, (struct mm_job_key){ "demo", getuid(), 1248 }));
}

MONITOR_TEST(a_monitor_calls_nothing_while_another_publishes)
{
	const struct mm_store store = test_store();
	int lock_fd;

	run_job(NULL);
	queue_other_jobs(1);
	lock_fd = mm_queue_lock(&store, "demo");
	MM_COPY(shared->slurm.job_state, "CANCELLED");
	end_job();
	advance(SECONDS(20));
	assert_int_equal(count_calls("sacct*"), 0);
	close(lock_fd);
	finish_job();
	assert_string_equal(shared->slurm.stored_comment, TOKEN);
}

MONITOR_TEST(text_in_admin_comment_does_not_keep_the_token_out_of_another_field)
{
	run_job("comment-field = SystemComment");
	MM_COPY(shared->slurm.comment, "billing=42");
	end_step(next_step(NULL), 0);
	/* The fake slurmdbd has one field for all. */
	MM_COPY(shared->slurm.comment, "");
	finish_job();
	assert_string_equal(shared->slurm.stored_comment, TOKEN);
}

MONITOR_TEST(a_monitor_that_cannot_reach_slurmdbd_gives_up_the_lock)
{
	const struct mm_store store = test_store();
	int lock_fd;

	run_job(NULL);
	queue_other_jobs(5);
	MM_COPY(shared->slurm.failing, "sacct*");
	MM_COPY(shared->slurm.job_state, "CANCELLED");
	end_job();
	for (int i = 0; i < 100 && count_calls("sacct *") == 0; i++)
		advance(100);
	assert_int_equal(count_calls("sacct *"), 1);
	lock_fd = mm_queue_lock(&store, "demo");
	assert_true(lock_fd >= 0);
	close(lock_fd);
}

MONITOR_TEST(a_node_that_reports_while_a_batch_is_under_way_still_reaches_the_token)
{
	struct step *batch = run_job_with((struct job_options){ .nodes = 2 }, 0);
	struct step *late = start_step(.node = 1, .nodes = 1);

	advance(SECONDS(2));
	MM_COPY(shared->slurm.job_state, "CANCELLED");
	shared->slurm.end_stored_ms = shared->now_ms;
	MM_COPY(shared->slurm.slow, "sacctmgr *");
	shared->slurm.delay_ms = SECONDS(3);
	end_step(batch, 0);
	write_file(cgroup_file(batch->job, "cgroup.events"), "populated 0\n");
	for (int i = 0; i < 100 && count_calls("sacctmgr *") == 0; i++)
		advance(100);
	assert_int_equal(count_calls("sacctmgr *"), 1);
	set_need(late->tasks[0], MIB(90));
	end_step(late, 0);
	finish_job();
	assert_contains(shared->slurm.stored_comment, "peak=94371840");
}

MONITOR_TEST(a_job_that_is_published_clears_the_nodes_list_of_those_that_have_been_since)
{
	struct path link = node_path(0, "/run/mem-model-live/.unpublished/3.1000.demo");
	struct stat status;

	start_job(.request_bytes = MIB(200), .spec = "shared");
	assert_int_equal(mkdir(node_path(0, "/run/mem-model-live/.unpublished").text, 0700), 0);
	assert_int_equal(symlink("owed", link.text), 0);
	finish_job();
	assert_int_equal(lstat(link.text, &status), -1);
}

MONITOR_TEST(a_token_that_lacks_a_node_waits_for_it_in_the_queue)
{
	run_job_with((struct job_options){ .nodes = 2 }, SECONDS(2));
	finish_job();
	assert_contains(shared->slurm.stored_comment, "nodes=1/2");
	assert_int_equal(count_calls("sacct*"), 0);
	assert_true(is_queued_as("900+1"));
	assert_false(is_pending());
}

static void link_in_store(const char *target, const char *start)
{
	char name[64];

	MM_FORMAT(name, "store/%s.%u%s", start, getuid(), strcmp(target, "owed") ? "" : ".demo");
	make_folders_for(test_path(name));
	assert_int_equal(symlink(target, test_path(name).text), 0);
}

MONITOR_TEST(a_job_that_an_earlier_release_left_queued_is_published_by_a_later_job)
{
	const struct mm_store store = test_store();
	struct mm_job_key other;

	run_job(NULL);
	other = save_other_job(1000, 600);
	link_in_store("owed", ".owed/1000");
	link_in_store("ended", ".ended.demo/1000");
	finish_job();
	assert_string_equal(shared->slurm.other_comments[1000 % MAX_OTHER_JOBS], TOKEN);
	assert_false(mm_is_pending(&store, other));
}

MONITOR_TEST(the_log_says_what_pruning_deleted_and_kept_and_why)
{
	const struct mm_store store = test_store();
	struct mm_error error;

	run_job("store-size = 1K\nlog-level = debug");
	save_other_job(1000, 0);
	assert_int_equal(mm_pending_add(&store, save_other_job(1001, 0), &error), 0);
	save_other_job(1002, 0);
	end_job();
	wait_for_monitors();
	assert_int_equal(count_calls("syslog debug *job 1000 *store-size, and is deleted"), 1);
	assert_int_equal(count_calls("syslog debug *job 1001 *kept, *token is owed"), 1);
	assert_int_equal(count_calls("syslog info *deleted 2 jobs for store-size*: 1 that run*"),
			 1);
}

MONITOR_TEST(a_token_whose_record_is_gone_is_given_up_with_a_warning)
{
	run_job(NULL);
	link_in_store("owed", ".owed/1000");
	finish_job();
	assert_int_equal(count_calls("syslog warning *job 1000 *given up: its record is gone*"), 1);
}
