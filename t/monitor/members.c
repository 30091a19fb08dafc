/* Sizing an array's queued members when one ends. */
#include "harness/harness.h"

#include "../unit/records.h"
#include "limits/retry-state.h"
#include "sizing/history.h"
#include "store/locks.h"
#include "store/records.h"

#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#define ARRAY_ID 5

#define LOWERS "auto,lower=yes"
#define ACCOUNTING "AccountingStorageType=accounting_storage/slurmdbd\n"

static bool is_per_cpu;

/* An earlier member, as its own monitor would have left it. */
static struct mm_node_record member_record(uint64_t job_id, uint64_t peak_bytes)
{
	static struct mm_submission submission = { .script = "/home/alice/analysis.sh",
						   .tasks = 1,
						   .tasks_per_node = 1,
						   .cpus_per_task = 1,
						   .retry = MM_NO_RETRY_FACTS };
	struct mm_node_record record =
		as_lead(node_record("n9", FIRST_TIME - 200, peak_bytes), 1, 0);

	MM_COPY(record.job.cluster, "demo");
	MM_COPY(record.job.job_name, "analysis");
	record.job.uid = getuid();
	record.job.job_id = record.job.array_task_id = job_id;
	record.job.array_job_id = ARRAY_ID;
	record.request_bytes = MIB(1000);
	record.request_per_cpu_bytes = is_per_cpu ? MIB(1000) : MM_UNKNOWN;
	record.submission = &submission;
	return record;
}

static struct mm_store test_store(void)
{
	struct mm_store store = { .open_to_all = true };

	MM_COPY(store.path, test_path("store").text);
	return store;
}

static void remember(struct mm_node_record record)
{
	const struct mm_store store = test_store();
	const struct mm_job_record job = mm_job_record_of(&record);

	assert_int_equal(mm_history_add(&store, &job, MM_LOG_ONLY), 0);
}

static void set_slurm_conf(const char *text)
{
	write_file(test_path("slurm.conf"), "%s", text);
}

/* This member is task 1, and ends after `earlier` others with the same peak. 9,990 are queued. */
static struct step *run_member_with(struct job_options options, size_t earlier, uint64_t peak_bytes)
{
	struct step *batch;

	for (size_t i = 0; i < earlier; i++)
		remember(member_record(100 + i, peak_bytes));
	set_slurm_conf(ACCOUNTING);
	shared->slurm.array_job_id = ARRAY_ID;
	shared->slurm.members[0] =
		(struct member){ ARRAY_ID, "PENDING", "11-10000%4", .memory_mib = 1000 };
	options.request_bytes = MIB(1000);
	options.is_per_cpu = is_per_cpu;
	allocate_job_with(options);
	batch = start_step(.name = "batch");
	set_need(batch->tasks[0], peak_bytes);
	advance(SECONDS(2));
	return batch;
}

static struct step *run_member(size_t earlier, uint64_t peak_bytes)
{
	return run_member_with((struct job_options){ .spec = LOWERS }, earlier, peak_bytes);
}

static uint64_t queued_mib(void)
{
	finish_job();
	return shared->slurm.members[0].memory_mib;
}

static void assert_logged(const char *level, const char *text)
{
	char pattern[256];

	MM_FORMAT(pattern, "syslog %s job 7 (array 5): %s", level, text);
	assert_int_equal(count_calls(pattern), 1);
}

static void assert_kept(enum mm_obstacle obstacle)
{
	struct mm_retry_state retry_state;
	char line[192];

	assert_int_equal(queued_mib(), 1000);
	MM_FORMAT(line, "queued members 5_?11-10000? *, since %s (typed 1000M; *",
		  mm_obstacle_text(obstacle));
	if (obstacle != MM_OBSTACLE_UNDONE)
		assert_logged("info", line);
	assert_true(mm_retry_state_parse(shared->slurm.members[0].comment, &retry_state));
	assert_int_equal(retry_state.obstacle, obstacle);
}

MONITOR_TEST(two_members_are_too_few_to_ask_slurm)
{
	run_member(1, MIB(200));
	assert_int_equal(queued_mib(), 1000);
	assert_int_equal(count_calls("slurmctld family*"), 0);
	assert_logged(
		"info",
		"the array is not sized yet, since that takes 3 completed members and it has 2");
}

MONITOR_TEST(a_member_that_started_before_the_sizing_has_that_in_its_record)
{
	run_member(0, MIB(200));
	assert_string_equal(finish_job()->submission->retry.not_lowered,
			    mm_obstacle_text(MM_OBSTACLE_STARTED_EARLY));
}

MONITOR_TEST(unless_it_could_never_have_been_lowered)
{
	shared->slurm.forbids_requeue = true;
	run_member(0, MIB(200));
	assert_string_equal(finish_job()->submission->retry.not_lowered,
			    mm_obstacle_text(MM_OBSTACLE_NO_REQUEUE));
}

MONITOR_TEST(the_log_says_that_a_failed_member_does_not_count)
{
	end_step(run_member(0, MIB(200)), W_EXITCODE(1, 0));
	assert_int_equal(queued_mib(), 1000);
	assert_logged("info", "the array is not sized yet, * it has 0; this one does not count, "
			      "and ended as failed");
}

MONITOR_TEST(what_another_member_has_logged_is_not_repeated)
{
	const struct mm_store store = test_store();
	const struct mm_job_key array = { .cluster = "demo", .uid = getuid(), .job_id = ARRAY_ID };

	run_member_with((struct job_options){ .spec = "auto", .site = "log-level=debug" }, 2,
			MIB(200));
	assert_true(mm_array_is_news(&store, array, MM_OBSTACLE_NOT_ASKED));
	finish_job();
	assert_int_equal(count_calls("syslog info *"), 0);
	assert_logged("debug", "queued members * lower=yes *");
}

MONITOR_TEST(the_log_says_when_none_is_queued)
{
	run_member(2, MIB(200));
	MM_COPY(shared->slurm.members[0].state, "COMPLETED");
	finish_job();
	assert_logged("info", "no member is left in the queue to size");
}

MONITOR_TEST(or_only_members_that_their_owner_has_changed)
{
	run_member(2, MIB(200));
	shared->slurm.members[0].memory_mib = 900;
	assert_int_equal(queued_mib(), 900);
	assert_logged("info", "the array is not sized, since each queued member was *");
}

MONITOR_TEST(or_this_member_was_changed)
{
	const struct mm_store store = test_store();
	const struct mm_job_key array = { .cluster = "demo", .uid = getuid(), .job_id = ARRAY_ID };
	uint64_t bytes;

	run_member(2, MIB(200));
	assert_int_equal(mm_array_request(&store, array, MIB(2000), &bytes, MM_LOG_ONLY), 0);
	assert_int_equal(queued_mib(), 1000);
	assert_logged("info", "* it has --mem=1000M and the first to end had 2000M");
}

MONITOR_TEST(or_slurm_refuses_their_note)
{
	run_member(2, MIB(200));
	MM_COPY(shared->slurm.failing, "slurmctld update 5_*");
	assert_int_equal(queued_mib(), 1000);
	assert_logged("warning", "queued members * Slurm refused their comment: *");
}

MONITOR_TEST(or_slurmctld_does_not_answer)
{
	run_member(2, MIB(200));
	MM_COPY(shared->slurm.failing, "slurmctld family*");
	assert_int_equal(queued_mib(), 1000);
	assert_logged("warning", "auto may not have sized this job's array*");
}

MONITOR_TEST(or_the_history_cannot_be_written)
{
	char name[64];

	run_member(0, MIB(200));
	MM_FORMAT(name, "store/demo/%u/history", getuid());
	write_file(test_path(name), "in the way");
	finish_job();
	assert_logged("warning", "this job is missing from its history: *");
}

MONITOR_TEST(or_the_change_is_small)
{
	run_member(2, MIB(200));
	shared->slurm.members[0].memory_mib = 250;
	MM_COPY(shared->slurm.members[0].comment, "mem-model-auto:typed=1000,size=250");
	assert_int_equal(queued_mib(), 250);
	assert_logged("info",
		      "queued members * keep --mem=250M, since the change would be under a tenth*");
}

MONITOR_TEST(members_that_size_themselves_keep_their_request)
{
	struct mm_node_record sizer = member_record(50, MIB(200));

	MM_COPY(sizer.sizer.source, MM_SIZED_BY_LIMIT);
	remember(sizer);
	run_member(1, MIB(200));
	assert_kept(MM_OBSTACLE_SIZES_ITSELF);
}

MONITOR_TEST(and_so_do_those_of_which_one_failed_with_less)
{
	struct mm_node_record failed = member_record(50, MIB(100));

	failed.failed = true;
	failed.request_bytes = MIB(250);
	remember(failed);
	run_member(2, MIB(200));
	assert_kept(MM_OBSTACLE_FAILED_WITH_LESS);
}

MONITOR_TEST(the_third_sizes_all_that_are_queued_in_one_update_after_their_note)
{
	run_member(2, MIB(200));
	assert_in_range(queued_mib(), 230, 260);
	assert_int_equal(count_calls("slurmctld update 5_*"), 2);
	assert_true(call_position("slurmctld update 5_?11-10000? admin-comment *typed=1000,*", 0) <
		    call_position("slurmctld update 5_?11-10000? mem *", 0));
	assert_logged("info", "queued members 5_?11-10000? go from --mem=1000M to 2??M (typed "
			      "1000M; 3 completed members, of which a usual one needs 20? MiB*");
}

MONITOR_TEST(also_per_cpu_and_if_slurmctld_did_not_answer_at_its_start)
{
	is_per_cpu = true;
	shared->slurm.down_until_ms = shared->now_ms + SECONDS(1);
	run_member(2, MIB(200));
	is_per_cpu = false;
	assert_in_range(queued_mib(), 230, 260);
}

MONITOR_TEST(members_that_were_retried_or_resized_by_their_owner_are_left_out)
{
	struct member *members = shared->slurm.members;

	run_member(2, MIB(200));
	members[1] = (struct member){ 21, "PENDING", .memory_mib = 1000, .restart_count = 1 };
	members[2] = (struct member){ 22, "PENDING", .memory_mib = 900 };
	members[3] =
		(struct member){ 23, "PENDING", .memory_mib = 1000,
				 .comment = "mem-model-auto:typed=1000,size=400,previous=1000" };
	members[4] = (struct member){ 24, "PENDING", .memory_mib = 1000 };
	assert_in_range(queued_mib(), 230, 260);
	assert_int_equal(members[4].memory_mib, members[0].memory_mib);
	assert_int_equal(count_calls("slurmctld update 5_?11-10000,24? mem *"), 1);
	assert_int_equal(count_calls("slurmctld update 5_*"), 2);
}

static void add_running_member(uint64_t peak_bytes, uint64_t memory_mib)
{
	const struct mm_store store = test_store();
	struct mm_node_record running = member_record(30, peak_bytes);
	struct mm_error error;

	running.end_time = MM_UNKNOWN;
	running.request_bytes = MIB(memory_mib);
	assert_true(mm_store_save(&store, &running, &error) >= 0);
	shared->slurm.members[1] = (struct member){ 30, "RUNNING", .memory_mib = memory_mib };
}

MONITOR_TEST(they_stay_above_a_running_member)
{
	run_member(2, MIB(200));
	add_running_member(MIB(600), 1000);
	assert_int_equal(queued_mib(), 660);
}

MONITOR_TEST(members_that_cannot_be_requeued_keep_their_request)
{
	run_member(2, MIB(200));
	shared->slurm.forbids_requeue = true;
	assert_kept(MM_OBSTACLE_NO_REQUEUE);
}

MONITOR_TEST(and_so_do_those_whose_reservation_may_end_before_a_rerun)
{
	run_member(2, MIB(200));
	shared->slurm.has_deadline = true;
	assert_kept(MM_OBSTACLE_DEADLINE);
}

MONITOR_TEST(plain_auto_lowers_none_and_makes_no_remark)
{
	run_member_with((struct job_options){ .spec = "auto" }, 2, MIB(200));
	assert_int_equal(queued_mib(), 1000);
	assert_int_equal(count_calls("slurmctld update 5_*") + count_calls("slurmctld terms*"), 0);
	assert_logged(
		"info",
		"queued members * keep --mem=1000M, since it was not submitted with lower=yes *");
	assert_string_equal(stored_job()->submission->retry.not_lowered, "");
}

MONITOR_TEST(nor_does_a_default_of_the_site)
{
	run_member_with((struct job_options){ .spec = LOWERS, .by_default = true }, 2, MIB(200));
	assert_int_equal(queued_mib(), 1000);
}

MONITOR_TEST(a_job_submit_plugin_keeps_their_request)
{
	run_member(2, MIB(200));
	set_slurm_conf("JobSubmitPlugins=lua\n");
	assert_kept(MM_OBSTACLE_JOB_SUBMIT);
}

MONITOR_TEST(until_the_site_vouches_for_it)
{
	run_member_with((struct job_options){ .spec = LOWERS, .site = "lower-with-job-submit=yes" },
			2, MIB(200));
	set_slurm_conf("JobSubmitPlugins=lua\n");
	assert_in_range(queued_mib(), 230, 260);
}

MONITOR_TEST(so_does_a_short_cred_expire)
{
	run_member(2, MIB(200));
	set_slurm_conf("AuthInfo=cred_expire=6\n");
	assert_kept(MM_OBSTACLE_SHORT_DELAY);
}

MONITOR_TEST(they_fall_no_further_than_the_minimum_of_their_qos)
{
	run_member(2, MIB(200));
	shared->slurm.minimum_mib = 640;
	assert_int_equal(queued_mib(), 640);
}

MONITOR_TEST(and_not_at_all_if_that_is_near_their_request)
{
	run_member(2, MIB(200));
	shared->slurm.minimum_mib = 950;
	assert_kept(MM_OBSTACLE_MINIMUM);
}

MONITOR_TEST(or_is_not_known)
{
	run_member(2, MIB(200));
	MM_COPY(shared->slurm.failing, "slurmctld terms*");
	assert_kept(MM_OBSTACLE_NO_ANSWER);
}

MONITOR_TEST(a_change_that_strands_them_is_undone)
{
	run_member(2, MIB(200));
	shared->slurm.least_startable_mib = 500;
	assert_kept(MM_OBSTACLE_UNDONE);
	assert_int_equal(count_calls("slurmctld update 5_* mem *"), 2);
	assert_logged("warning", "job 5_?11-10000? was not resized: *");
}

MONITOR_TEST(and_is_not_made_again)
{
	run_member(2, MIB(200));
	MM_COPY(shared->slurm.members[0].comment,
		"mem-model-auto:typed=1000,size=240,previous=1000,obstacle=13,refusal=no");
	assert_kept(MM_OBSTACLE_UNDONE);
}

/* Members 2 and 3 have ended too. */
static void run_first_of(uint64_t first_mib, uint64_t second_mib, uint64_t third_mib)
{
	remember(member_record(2, MIB(second_mib)));
	remember(member_record(3, MIB(third_mib)));
	run_member(0, MIB(first_mib));
}

MONITOR_TEST(members_whose_need_rises_with_their_number_are_not_lowered)
{
	run_first_of(10, 25, 50);
	assert_kept(MM_OBSTACLE_RISING);
}

MONITOR_TEST(but_those_that_only_differ_are)
{
	run_first_of(25, 10, 50);
	assert_in_range(queued_mib(), 64, 100);
}

/* The queued members have 250M. Some earlier ones fitted in that, and others started again. */
static void run_after_restarts(size_t fitted, size_t restarted, uint64_t restarted_mib)
{
	for (size_t i = 0; i < fitted + restarted; i++) {
		struct mm_node_record record = member_record(100 + i, MIB(200));

		record.submission->retry.typed_bytes = MIB(1000);
		record.job.restart_count = i < restarted;
		record.request_bytes = MIB(i < restarted ? restarted_mib : 250);
		remember(record);
		record.submission->retry.typed_bytes = MM_UNKNOWN;
	}
	run_member(0, MIB(20));
	shared->slurm.members[0].memory_mib = 250;
	MM_COPY(shared->slurm.members[0].comment, "mem-model-auto:typed=1000,size=250");
}

MONITOR_TEST(once_many_lowered_members_were_rerun_the_rest_get_their_request_back)
{
	run_after_restarts(2, 3, 500);
	assert_kept(MM_OBSTACLE_RERUNS);
}

MONITOR_TEST(and_keep_it_when_the_history_has_forgotten_those)
{
	run_member(2, MIB(200));
	MM_COPY(shared->slurm.members[0].comment, "mem-model-auto:typed=1000,size=1000,obstacle=8");
	assert_kept(MM_OBSTACLE_RERUNS);
}

MONITOR_TEST(a_few_outliers_do_not_end_the_lowering)
{
	run_after_restarts(12, 3, 500);
	assert_in_range(queued_mib(), 200, 300);
}

MONITOR_TEST(nor_do_members_that_were_preempted)
{
	run_after_restarts(2, 3, 250);
	assert_in_range(queued_mib(), 200, 300);
}

MONITOR_TEST(they_rise_for_a_running_member_only_as_far_as_their_own_nodes_allow)
{
	run_member(2, MIB(200));
	add_running_member(MIB(3000), 4000);
	shared->slurm.largest_node_mib = 2000;
	assert_int_equal(queued_mib(), 2000);
}

MONITOR_TEST(members_that_nearly_fill_their_request_get_a_later_warning)
{
	run_member(2, MIB(920));
	assert_kept(MM_OBSTACLE_SMALL_SAVING);
	assert_contains(shared->slurm.members[0].comment, "typed=1000,size=1000,warn=9");
}

MONITOR_TEST(a_member_leaves_the_sizing_to_one_whose_turn_is_coming)
{
	run_member(2, MIB(200));
	for (uint64_t turn = 0; turn < 3; turn++) {
		char name[96];

		MM_FORMAT(name, "store/demo/%u/0/%d/" MM_TURN_LINK "%" PRIu64, getuid(), ARRAY_ID,
			  FIRST_TIME / 5 + turn);
		write_file(test_path(name), "taken");
	}
	assert_int_equal(queued_mib(), 1000);
	assert_int_equal(count_calls("slurmctld family*"), 0);
	assert_logged("info", "this member does not size the array, since another is about to");
}

#define LOWERS_ALL "borrow = yes\nlower = yes"

static void run_member_at(const char *site, const char *spec)
{
	run_member_with((struct job_options){ .spec = spec, .site = site }, 2, MIB(100));
}

static struct mm_retry_state queued_retry_state(void)
{
	struct mm_retry_state retry_state;

	mm_retry_state_parse(shared->slurm.members[0].comment, &retry_state);
	return retry_state;
}

MONITOR_TEST(a_site_may_lower_every_job_that_asks_for_auto)
{
	run_member_at(LOWERS_ALL, "auto");
	assert_in_range(queued_mib(), 100, 160);
	assert_false(queued_retry_state().needs_loan);
}

MONITOR_TEST(but_not_one_that_says_no)
{
	run_member_at(LOWERS_ALL, "auto,lower=no");
	assert_int_equal(queued_mib(), 1000);
}

MONITOR_TEST(nor_one_without_a_retry)
{
	run_member_at(LOWERS_ALL, "auto,retry=0");
	assert_int_equal(queued_mib(), 1000);
}

MONITOR_TEST(nor_one_that_has_auto_only_by_default)
{
	run_member_with(
		(struct job_options){ .spec = "auto", .site = LOWERS_ALL, .by_default = true }, 2,
		MIB(100));
	assert_int_equal(queued_mib(), 1000);
}

MONITOR_TEST(nor_any_where_slurm_defeats_borrowing)
{
	run_member_at(LOWERS_ALL, "auto");
	set_slurm_conf(ACCOUNTING "VSizeFactor=200\n");
	assert_kept(MM_OBSTACLE_NO_BORROWING);
}

static void remember_sizer(const char *source)
{
	struct mm_node_record record = member_record(90, MIB(100));

	MM_COPY(record.sizer.source, source);
	remember(record);
}

MONITOR_TEST(with_a_loan_a_jvm_is_lowered_as_far_as_the_cap_covers_its_typed_request)
{
	remember_sizer(MM_SIZED_BY_JAVA);
	run_member_at("borrow = 300%", LOWERS);
	assert_int_equal(queued_mib(), 334);
	assert_true(queued_retry_state().needs_loan);
}

MONITOR_TEST(but_not_if_retry_max_is_below_that)
{
	remember_sizer(MM_SIZED_BY_LIMIT);
	run_member_at("borrow = yes\nretry-max = 900M", LOWERS);
	assert_kept(MM_OBSTACLE_SIZES_ITSELF);
}

MONITOR_TEST(a_script_that_uses_the_request_is_not_helped_by_a_loan)
{
	remember_sizer(MM_SIZED_BY_REQUEST);
	run_member_at("borrow = yes", LOWERS);
	assert_kept(MM_OBSTACLE_SIZES_ITSELF);
}

static void remember_reruns(enum mm_take_back reason, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct mm_node_record record = member_record(80 + i, MIB(100));
		struct mm_submission submission = *record.submission;

		MM_COPY(submission.retry.taken_back, mm_take_back_words[reason]);
		record.submission = &submission;
		remember(record);
	}
}

MONITOR_TEST(lowering_goes_on_after_one_loan_ended_at_a_step_and_any_that_the_node_needed)
{
	remember_reruns(MM_TAKEN_FOR_NODE, 5);
	remember_reruns(MM_TAKEN_AT_STEP, 1);
	run_member_at("borrow = yes", LOWERS);
	assert_in_range(queued_mib(), 100, 160);
}

MONITOR_TEST(and_stops_after_two)
{
	remember_reruns(MM_TAKEN_AT_STEP, 2);
	run_member_at("borrow = yes", LOWERS);
	assert_kept(MM_OBSTACLE_LOANS_FAIL);
}

MONITOR_TEST(members_that_can_borrow_are_lowered_after_one_success)
{
	run_member_with((struct job_options){ .spec = "auto", .site = LOWERS_ALL }, 0, MIB(100));
	assert_in_range(queued_mib(), 130, 160);
}

MONITOR_TEST(but_one_outlier_raises_none)
{
	const struct step *batch = run_member_with(
		(struct job_options){ .spec = "auto", .site = LOWERS_ALL, .allowed_percent = 200 },
		0, MIB(1500));

	assert_false(batch->is_first_victim);
	assert_int_equal(queued_mib(), 1000);
	assert_logged("info", "the array is not sized yet, since that takes 3 completed members*");
}
