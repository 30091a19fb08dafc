/* Jobs on several nodes, whose monitors meet only in the store. */
#include "harness/harness.h"

#define NODES 6

static struct step *steps[NODES];

/* A step on all nodes, each of which has saved its record. */
static void start_everywhere(size_t nodes, enum mm_role role)
{
	for (size_t node = 0; node < nodes; node++)
		steps[node] = start_step(.node = node, .role = role);
	advance(SECONDS(7));
	assert_int_equal(stored_job()->node_count, nodes);
}

static size_t count_nodes_that_printed(size_t first)
{
	size_t count = 0;

	for (size_t node = first; node < NODES; node++)
		count += *steps[node]->printed != '\0';
	return count;
}

MONITOR_TEST(of_the_nodes_after_the_second_only_two_print_their_kills)
{
	allocate_job(.request_bytes = MIB(100), .spec = "shared", .nodes = NODES);
	start_everywhere(NODES, MM_ROLE_OPEN_ENDED);
	for (size_t node = NODES; node-- > 0;)
		oom_kill(steps[node]->tasks[0]);
	advance(SECONDS(1));

	assert_int_equal(count_nodes_that_printed(2), 2);
	assert_int_equal(count_nodes_that_printed(0), 4);
	assert_int_equal(finish_job()->oom_kills, NODES);
}

MONITOR_TEST(one_far_node_prints_its_warning_and_that_does_not_silence_a_kill_elsewhere)
{
	allocate_job(.request_bytes = MIB(100), .spec = "shared", .nodes = NODES);
	start_everywhere(NODES, MM_ROLE_OPEN_ENDED);
	for (size_t node = 2; node < 5; node++)
		set_need(steps[node]->tasks[0], MIB(92));
	advance(SECONDS(2));
	assert_int_equal(count_nodes_that_printed(0), 1);
	oom_kill(steps[5]->tasks[0]);
	advance(SECONDS(2));
	assert_int_equal(times_printed(steps[5], finding_of(stored_job(), MM_OOM, 0)), 1);
}

MONITOR_TEST(a_kill_that_its_node_did_not_print_is_in_the_full_summary)
{
	struct step *batch = start_job(.request_bytes = MIB(100), .spec = "shared", .nodes = 5,
				       .report = MM_REPORT_FULL);

	start_everywhere(5, MM_ROLE_INNER);
	oom_kill(steps[2]->tasks[0]);
	oom_kill(steps[3]->tasks[0]);
	oom_kill(steps[4]->tasks[0], .name = "third");
	advance(SECONDS(1));
	assert_string_equal(steps[4]->printed, "");
	finish_job();
	assert_contains(batch->printed, "third");
}

MONITOR_TEST(one_node_sends_the_signal_for_all)
{
	start_job(.request_bytes = MIB(200), .spec = "shared,warn=50%,signal=USR1", .nodes = 3);
	start_everywhere(3, MM_ROLE_INNER);
	for (size_t node = 0; node < 3; node++)
		set_need(steps[node]->tasks[0], MIB(120));
	advance(SECONDS(2));
	assert_int_equal(count_findings(stored_job(), MM_NEAR_LIMIT), 3);
	assert_int_equal(count_calls("scancel --signal USR1 7"), 1);
	assert_int_equal(count_calls("syslog info job 7: leaving the signal to another node*"), 2);
}

MONITOR_TEST(oom_job_cancels_from_the_node_that_had_the_kill)
{
	start_job(.request_bytes = MIB(100), .spec = "shared,oom=job", .nodes = 4);
	start_everywhere(4, MM_ROLE_INNER);
	oom_kill(steps[3]->tasks[0]);
	advance(SECONDS(2));
	assert_int_equal(times_printed(steps[3], finding_of(stored_job(), MM_OOM, 0)), 1);
	assert_int_equal(count_calls("scancel *"), 1);
	assert_int_equal(shared->calls[call_position("scancel 7", 0)].node, 3);
}

MONITOR_TEST(without_a_store_a_far_node_of_a_huge_job_prints_one_kill_and_no_warning)
{
	struct step *step;

	allocate_job(.request_bytes = MIB(100), .spec = "shared", .nodes = 100);
	shared->store_hangs = true;
	step = start_step(.node = 5);
	set_need(step->tasks[0], MIB(92));
	advance(SECONDS(3));
	assert_string_equal(step->printed, "");
	for (int i = 0; i < 2; i++) {
		oom_kill(step->tasks[0]);
		advance(SECONDS(2));
	}
	assert_int_equal(count_calls("print *"), 1);
}

MONITOR_TEST(a_free_standing_srun_is_summed_up_once_by_the_last_node_to_end)
{
	const struct mm_job_record *job;

	allocate_job(.request_bytes = MIB(100), .spec = "shared", .nodes = 3);
	start_everywhere(3, MM_ROLE_FINAL);
	set_need(steps[0]->tasks[0], MIB(10));
	set_need(steps[1]->tasks[0], MIB(60));
	set_need(steps[2]->tasks[0], MIB(30));
	end_step(steps[2], 0);
	end_step(steps[0], 0);
	end_step(steps[1], 0);

	job = finish_job();
	assert_string_equal(steps[0]->printed, "");
	assert_string_equal(steps[2]->printed, "");
	assert_contains(steps[1]->printed, "peak 60");
	assert_true(job->complete);
	assert_int_equal(job->median_peak_bytes, MIB(30));
	assert_int_equal(job->highest_task->rank, 1);
	assert_contains(shared->slurm.stored_comment, "nodes=3/3");
	assert_int_equal(count_calls("slurmctld *"), 2);
}

MONITOR_TEST(a_node_that_ran_nothing_leaves_the_record_incomplete)
{
	allocate_job(.request_bytes = MIB(100), .spec = "shared", .nodes = 2);
	start_step(.nodes = 1, .role = MM_ROLE_OPEN_ENDED);
	advance(SECONDS(1));
	assert_false(finish_job()->complete);
	assert_contains(shared->slurm.stored_comment, "nodes=1/2");
}
