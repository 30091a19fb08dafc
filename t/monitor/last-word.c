/* The stored record agrees with the summary, whatever happens around the job's start and end. */
#include "harness/harness.h"

MONITOR_TEST(a_monitor_that_dies_as_it_lets_the_script_start_leaves_a_complete_record)
{
	shared->stops_after_start = true;
	start_job(.request_bytes = MIB(300), .spec = "shared");
	monitor_kill(0);
	shared->stops_after_start = false;
	restart_monitor(0);
	advance(SECONDS(2));
	assert_true(finish_job()->complete);
}

MONITOR_TEST(the_job_waits_for_a_save_that_its_summary_did_not_so_the_monitor_may_then_die)
{
	struct step *batch = start_job(.request_bytes = MIB(300), .spec = "shared");

	advance(SECONDS(3));
	MM_COPY(shared->slurm.slow, "slurmctld *");
	shared->slurm.delay_ms = 3500;
	shared->store_delay_ms = 600;
	end_step(batch, 0);
	assert_contains(batch->printed, "once saved");
	end_job();
	assert_true(stored_job()->complete);
}

MONITOR_TEST(workers_that_are_killed_after_the_script_has_exited_change_no_count)
{
	struct step *batch = start_job(.request_bytes = MIB(300), .spec = "shared");
	struct cgroup *worker = create_task(batch->job, 1);

	oom_kill(batch->tasks[0]);
	oom_kill(batch->tasks[0]);
	end_step(batch, 0);
	oom_kill(worker);
	advance(SECONDS(2));
	assert_int_equal(finish_job()->oom_kills, 2);
	assert_int_equal(count_findings(stored_job(), MM_OOM), 2);
	assert_contains(shared->slurm.stored_comment, "oom=2");
}
