/* A retry among several partitions, on a sibling cluster, and for a step with its own --mem. */
#include "harness/harness.h"

#include "limits/retry-state.h"
#include "measure/size-clues.h"

#include <sys/wait.h>

#define LOWERED "mem-model-auto:typed=1000,size=300"

#define start_auto(...) start_job(.request_bytes = MIB(300), .spec = "auto", __VA_ARGS__)

static void run_out(struct step *batch, struct step *step)
{
	advance(SECONDS(1));
	oom_kill(step->tasks[0]);
	advance(SECONDS(2));
	if (step != batch)
		end_step(step, W_EXITCODE(1, 0));
	end_step(batch, W_EXITCODE(1, 0));
}

static uint64_t requeued_mib(void)
{
	finish_job();
	assert_string_equal(shared->slurm.job_state, "PENDING");
	return shared->slurm.memory_mib;
}

static struct mm_retry_state retry_state(void)
{
	struct mm_retry_state found;

	assert_true(mm_retry_state_parse(shared->slurm.comment, &found));
	return found;
}

static void run_out_in_small(struct step *batch, uint64_t small_mib)
{
	MM_COPY(shared->slurm.partitions, "small,main");
	shared->slurm.small_mib = small_mib;
	run_out(batch, batch);
}

MONITOR_TEST(a_job_queues_for_the_partition_that_allows_its_new_size)
{
	run_out_in_small(start_auto(), 350);
	assert_int_equal(requeued_mib(), 600);
	assert_string_equal(shared->slurm.partitions, "main");
	assert_int_equal(retry_state().size_bytes, MIB(600));
}

MONITOR_TEST(also_if_the_site_s_cap_is_what_differs)
{
	run_out_in_small(start_auto(.site = "retry-max = 500M, small:400M"), 9000);
	assert_int_equal(requeued_mib(), 500);
	assert_string_equal(shared->slurm.partitions, "main");
}

MONITOR_TEST(also_if_it_was_requeued_with_no_room_to_grow)
{
	run_out_in_small(start_auto(), 350);
	MM_COPY(shared->slurm.comment,
		"mem-model-auto:typed=300,size=300,retries=1,retried=1,cause=1");
	assert_int_equal(requeued_mib(), 600);
	assert_int_equal(retry_state().previous_bytes, MIB(300));
}

MONITOR_TEST(it_keeps_partitions_that_all_allow_the_size)
{
	run_out_in_small(start_auto(), 600);
	assert_int_equal(requeued_mib(), 600);
	assert_int_equal(count_calls("slurmctld update 7 partition*"), 0);
}

MONITOR_TEST(if_it_may_not_leave_one_it_keeps_to_all_their_limits)
{
	MM_COPY(shared->slurm.failing, "slurmctld update 7 partition*");
	run_out_in_small(start_auto(), 350);
	assert_int_equal(requeued_mib(), 350);
}

MONITOR_TEST(a_size_that_is_undone_brings_its_partitions_back)
{
	run_out_in_small(start_auto(), 350);
	shared->slurm.startable_mib = 500;
	assert_int_equal(requeued_mib(), 300);
	assert_string_equal(shared->slurm.partitions, "small,main");
}

MONITOR_TEST(a_lowered_job_whose_new_size_cannot_start_gets_its_typed_request)
{
	struct step *batch = start_auto(.retry_state = LOWERED);

	shared->slurm.least_startable_mib = 800;
	run_out(batch, batch);
	assert_int_equal(requeued_mib(), 1000);
	assert_int_equal(retry_state().size_bytes, MIB(1000));
	assert_string_equal(retry_state().refusal, "");
}

MONITOR_TEST(and_so_does_one_whose_new_size_is_refused)
{
	struct step *batch = start_auto(.retry_state = LOWERED);

	MM_COPY(shared->slurm.failing, "slurmctld update 7 mem 600*");
	run_out(batch, batch);
	assert_int_equal(requeued_mib(), 1000);
}

MONITOR_TEST(its_typed_request_is_never_undone)
{
	struct step *batch = start_auto(.retry_state = LOWERED);

	shared->slurm.startable_mib = 500;
	end_step(batch, W_EXITCODE(1, 0));
	assert_int_equal(requeued_mib(), 1000);
}

MONITOR_TEST(a_job_on_a_sibling_cluster_is_told_why_it_is_not_retried)
{
	struct step *batch;

	shared->slurm.is_on_sibling = true;
	batch = start_auto();
	run_out(batch, batch);
	finish_job();
	assert_contains(batch->printed, "not retried: it ran on another cluster of the federation");
	assert_int_equal(count_calls("slurmctld requeue*"), 0);
}

MONITOR_TEST(a_step_whose_memory_follows_the_job_s_is_retried)
{
	struct step *batch = start_auto();

	run_out(batch, start_step(.memory = MM_STEP_MEMORY_FOLLOWS));
	assert_int_equal(requeued_mib(), 600);
}

MONITOR_TEST(a_fixed_size_equal_to_the_job_s_is_named_at_the_first_kill)
{
	struct step *batch = start_auto();

	run_out(batch, start_step(.memory = MM_STEP_MEMORY_FIXED));
	finish_job();
	assert_contains(batch->printed, "and use srun --mem=450M for step 0");
	assert_int_equal(count_calls("slurmctld requeue*"), 0);
}

static const char *summary_after_step(enum mm_step_memory memory, uint64_t step_bytes)
{
	struct step *batch = start_auto();
	struct step *step = start_step(.memory = memory, .request_bytes = step_bytes);

	set_need(step->tasks[0], MIB(80));
	advance(SECONDS(2));
	end_step(step, 0);
	finish_job();
	return batch->printed;
}

MONITOR_TEST(the_advice_falls_for_a_step_that_takes_the_whole_request)
{
	assert_contains(summary_after_step(MM_STEP_MEMORY_FOLLOWS, MIB(300)), "next time: --mem=1");
}

MONITOR_TEST(but_not_for_one_that_computes_a_part_of_it)
{
	assert_contains(summary_after_step(MM_STEP_MEMORY_FOLLOWS, MIB(150)), "--mem=300M");
}
