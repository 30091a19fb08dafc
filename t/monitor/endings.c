/* How steps and jobs end, and what they leave behind. */
#include "harness/harness.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static struct step *start_running_job(void)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared");

	set_need(batch->tasks[0], MIB(20));
	advance(SECONDS(2));
	return batch;
}

MONITOR_TEST(the_exit_status_of_the_script_is_recorded)
{
	end_step(start_running_job(), W_EXITCODE(3, 0));
	assert_int_equal(finish_job()->state, MM_JOB_FAILED);
	assert_int_equal(stored_job()->ending.exit_status, 3);
}

MONITOR_TEST(a_script_that_exits_with_0_when_it_is_cancelled_counts_as_cancelled)
{
	start_running_job();
	MM_COPY(shared->slurm.job_state, "CANCELLED");
	assert_int_equal(finish_job()->state, MM_JOB_CANCELLED);
}

MONITOR_TEST(a_job_at_its_time_limit_counts_as_timed_out)
{
	struct step *batch = start_running_job();

	MM_COPY(shared->slurm.job_state, "COMPLETING");
	MM_COPY(shared->slurm.reason, "TimeLimit");
	end_step(batch, SIGTERM);
	assert_int_equal(finish_job()->state, MM_JOB_TIMED_OUT);
}

MONITOR_TEST(a_job_is_not_held_up_for_long_when_squeue_hangs)
{
	struct step *batch = start_running_job();

	MM_COPY(shared->slurm.slow, "squeue *--states=all*");
	shared->slurm.delay_ms = SECONDS(3600);
	assert_in_range(end_step(batch, 0), 1, SECONDS(4) + 125);
	assert_contains(batch->printed, "peak 20");
	assert_true(finish_job()->complete);
}

MONITOR_TEST(a_step_whose_slurmstepd_is_killed_stays_in_the_record)
{
	struct step *step;

	start_running_job();
	step = start_step();
	set_need(step->tasks[0], MIB(50));
	advance(SECONDS(1));
	kill_slurmstepd(step);
	assert_true(finish_job()->complete);
	assert_int_equal(step_of(stored_job(), "0")->peak_bytes, MIB(50));
}

MONITOR_TEST(with_no_extern_step_the_monitor_ends_when_the_cgroup_is_empty)
{
	struct step *step;

	allocate_job(.request_bytes = MIB(200), .spec = "shared", .site = "comment-field = none");
	step = start_step(.role = MM_ROLE_OPEN_ENDED);
	end_step(step, 0);
	advance(SECONDS(5));
	assert_true(monitor_runs(0));
	write_file(cgroup_file(step->job, "cgroup.events"), "populated 0\n");
	advance(1125);
	assert_false(monitor_runs(0));
	assert_int_not_equal(stored_job()->end_time, MM_UNKNOWN);
}

MONITOR_TEST(an_allocation_keeps_its_peak_from_one_step_to_the_next)
{
	static const char *const names[] = { "0", "1" };

	allocate_job(.request_bytes = MIB(200), .spec = "shared");
	for (size_t i = 0; i < MM_COUNT(names); i++) {
		struct step *step = start_step(.name = names[i], .role = MM_ROLE_OPEN_ENDED);

		set_need(step->tasks[0], MIB(90 - 50 * i));
		advance(SECONDS(1));
		end_step(step, 0);
		assert_int_equal(stored_job()->peak.bytes, MIB(90));
		advance(SECONDS(5));
	}
	assert_true(finish_job()->complete);
	assert_int_equal(step_of(stored_job(), "1")->peak_bytes, MIB(40));
}

MONITOR_TEST(a_file_left_in_dev_shm_is_named)
{
	struct step *batch = start_running_job();
	struct path file = node_path(0, "/dev/shm/scratch");
	const struct mm_finding *leftover;
	int fd;

	make_folders_for(file);
	fd = creat(file.text, 0600);
	assert_int_equal(posix_fallocate(fd, 0, MIB(20)), 0);
	close(fd);
	set_shared_memory(batch->tasks[0], MIB(20));

	leftover = finding_of(finish_job(), MM_LEFTOVER_SHM, 0);
	assert_int_equal(leftover->bytes, MIB(20));
	assert_contains(leftover->details, "/dev/shm/scratch");
}

RUN_TESTS(monitor_test(the_exit_status_of_the_script_is_recorded),
	  monitor_test(a_script_that_exits_with_0_when_it_is_cancelled_counts_as_cancelled),
	  monitor_test(a_job_at_its_time_limit_counts_as_timed_out),
	  monitor_test(a_job_is_not_held_up_for_long_when_squeue_hangs),
	  monitor_test(a_step_whose_slurmstepd_is_killed_stays_in_the_record),
	  monitor_test(with_no_extern_step_the_monitor_ends_when_the_cgroup_is_empty),
	  monitor_test(an_allocation_keeps_its_peak_from_one_step_to_the_next),
	  monitor_test(a_file_left_in_dev_shm_is_named))
