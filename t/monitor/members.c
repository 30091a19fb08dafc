/* Sizing an array's queued members when one ends. */
#include "harness/harness.h"

#include "../unit/records.h"
#include "store/history.h"
#include "store/save.h"

#include <inttypes.h>
#include <unistd.h>

#define ARRAY_ID 5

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

/* This member ends after `earlier` others, all with the same peak. 9,990 are queued. */
static void run_member(size_t earlier, uint64_t peak_bytes)
{
	const struct mm_store store = test_store();
	struct step *batch;

	for (size_t i = 0; i < earlier; i++) {
		struct mm_node_record record = member_record(100 + i, peak_bytes);
		const struct mm_job_record job = mm_job_record_of(&record);

		mm_history_add(&store, &job);
	}
	shared->slurm.array_job_id = ARRAY_ID;
	shared->slurm.members[0] =
		(struct member){ ARRAY_ID, "PENDING", "11-10000%4", .memory_mib = 1000 };
	batch = start_job(.request_bytes = MIB(1000), .spec = "auto", .is_per_cpu = is_per_cpu);
	set_need(batch->tasks[0], peak_bytes);
	advance(SECONDS(2));
}

static uint64_t queued_mib(void)
{
	finish_job();
	return shared->slurm.members[0].memory_mib;
}

MONITOR_TEST(two_members_are_too_few_to_ask_slurm)
{
	run_member(1, MIB(200));
	assert_int_equal(queued_mib(), 1000);
	assert_int_equal(count_calls("slurmctld family*"), 0);
}

MONITOR_TEST(the_third_sizes_all_that_are_queued_in_one_update_after_their_note)
{
	run_member(2, MIB(200));
	assert_in_range(queued_mib(), 230, 260);
	assert_int_equal(count_calls("slurmctld update 5_*"), 2);
	assert_true(call_position("slurmctld update 5_?11-10000? admin-comment *typed=1000,*", 0) <
		    call_position("slurmctld update 5_?11-10000? mem *", 0));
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
	assert_int_equal(queued_mib(), 1000);
}

MONITOR_TEST(and_so_do_those_whose_reservation_may_end_before_a_rerun)
{
	run_member(2, MIB(200));
	shared->slurm.has_deadline = true;
	assert_int_equal(queued_mib(), 1000);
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
	assert_int_equal(queued_mib(), 1000);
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
}

RUN_TESTS(monitor_test(two_members_are_too_few_to_ask_slurm),
	  monitor_test(the_third_sizes_all_that_are_queued_in_one_update_after_their_note),
	  monitor_test(also_per_cpu_and_if_slurmctld_did_not_answer_at_its_start),
	  monitor_test(members_that_were_retried_or_resized_by_their_owner_are_left_out),
	  monitor_test(they_stay_above_a_running_member),
	  monitor_test(members_that_cannot_be_requeued_keep_their_request),
	  monitor_test(and_so_do_those_whose_reservation_may_end_before_a_rerun),
	  monitor_test(they_rise_for_a_running_member_only_as_far_as_their_own_nodes_allow),
	  monitor_test(members_that_nearly_fill_their_request_get_a_later_warning),
	  monitor_test(a_member_leaves_the_sizing_to_one_whose_turn_is_coming))
