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

	MM_COPY(shared->slurm.job_state, "TIMEOUT");
	end_step(batch, SIGTERM);
	assert_int_equal(finish_job()->state, MM_JOB_TIMED_OUT);
}

MONITOR_TEST(a_job_is_not_held_up_for_long_when_slurmctld_hangs)
{
	struct step *batch = start_running_job();

	MM_COPY(shared->slurm.slow, "slurmctld *");
	shared->slurm.delay_ms = SECONDS(3600);
	assert_in_range(end_step(batch, 0), 1, SECONDS(5) + 125);
	assert_contains(batch->printed, "peak 20");
	assert_true(finish_job()->complete);
	assert_int_equal(count_calls("syslog warning job 7: slurmctld did not answer in 3*"), 1);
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

MONITOR_TEST(without_slurmctld_the_summary_is_whole_and_the_record_is_completed_later)
{
	struct step *batch;

	MM_COPY(shared->slurm.failing, "slurmctld *");
	batch = start_running_job();
	assert_int_equal(end_step(batch, 0), 0);
	assert_contains(batch->printed, "requested (10%) on n1\n");
	assert_contains(batch->printed, "next time: --mem=64M\n");
	assert_true(stored_job()->facts.is_provisional);
	assert_string_equal(stored_job()->facts.job_name, "analysis");

	end_job();
	advance(SECONDS(10));
	MM_COPY(shared->slurm.failing, "");
	assert_false(finish_job()->facts.is_provisional);
	assert_int_equal(stored_job()->state, MM_JOB_COMPLETED);
	assert_string_equal(stored_job()->submission->script, "/home/alice/analysis.sh");
}

MONITOR_TEST(a_requeued_attempt_keeps_its_own_number_and_start)
{
	shared->slurm.restart_count = 2;
	start_running_job();
	shared->slurm.restart_count = 3;
	MM_COPY(shared->slurm.job_state, "PENDING");
	assert_string_equal(finish_job()->ending.stopped_by, MM_REQUEUED);
	assert_int_equal(stored_job()->facts.restart_count, 2);
	assert_int_equal(stored_job()->facts.scheduled_time, FIRST_TIME);
	assert_string_equal(stored_job()->submission->script, "/home/alice/analysis.sh");
	assert_int_equal(count_calls("slurmctld update"), 0);
}

MONITOR_TEST(an_allocation_that_was_used_only_over_ssh_is_limited_recorded_and_published)
{
	struct cgroup *session;

	allocate_job(.request_bytes = MIB(200), .spec = "shared", .unconstrained = true);
	watch_from_extern_step(0);
	session = create_task(next_step(NULL)->job, 0);
	set_need(session, MIB(60));
	advance(SECONDS(3));
	assert_int_equal(limits_of(session->parent).max_bytes, MIB(200));
	assert_true(finish_job()->complete);
	assert_int_equal(stored_job()->peak.bytes, MIB(60));
	assert_int_equal(stored_job()->nodes[0].step_count, 0);
	assert_contains(shared->slurm.stored_comment, "nodes=1/1");
}

/* The script runs on the first node, and has sshd and a command started on the second. */
static struct cgroup *start_session(void)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared", .nodes = 2);
	struct cgroup *session;

	watch_from_extern_step(1);
	end_step(start_step(.node = 1), 0);
	advance(SECONDS(3));
	session = create_cgroup(1, next_step(batch)->job, "step_extern/user/session");
	set_need(create_task(session, 0), MIB(1));
	return create_task(session, 1);
}

MONITOR_TEST(a_script_that_ends_with_an_ssh_session_has_its_peak_in_the_summary)
{
	struct cgroup *command = start_session();

	advance(250);
	set_need(command, MIB(120));
	advance(250);
	set_need(command, 0);
	remove_cgroup(command->parent);
	finish_job();
	assert_contains(next_step(NULL)->printed, "peak 121 MiB");
	assert_contains(next_step(NULL)->printed, "next time: --mem=");
}

MONITOR_TEST(a_session_that_outlasts_the_script_leaves_the_advice_open)
{
	start_session();
	advance(SECONDS(3));
	assert_true(finish_job()->complete);
	assert_contains(next_step(NULL)->printed, "next time: at least --mem=200M (not every node");
}

MONITOR_TEST(a_call_that_times_out_after_the_job_is_tried_again)
{
	start_running_job();
	MM_COPY(shared->slurm.job_state, "TIMEOUT");
	MM_COPY(shared->slurm.slow, "slurmctld *");
	shared->slurm.delay_ms = SECONDS(3600);
	end_job();
	MM_COPY(shared->slurm.slow, "");
	assert_int_equal(finish_job()->state, MM_JOB_TIMED_OUT);
}
