/* Near memory.max, lines and signals wait: slurmstepd would need memory to pass them on. */
#include "harness/harness.h"

/* At 170 MiB of 200 MiB, where it has been for a while. */
static struct step *start_full_job(const char *spec)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = spec);

	set_need(batch->tasks[0], MIB(170));
	advance(SECONDS(2));
	return batch;
}

MONITOR_TEST(a_warning_with_room_to_spare_is_printed_at_once)
{
	struct step *batch = start_full_job("shared");

	set_need(batch->tasks[0], MIB(181));
	advance(125);
	assert_string_not_equal(batch->printed, "");
}

MONITOR_TEST(a_warning_right_at_the_limit_waits_for_a_second_and_no_longer)
{
	struct step *batch = start_full_job("shared");

	set_need(batch->tasks[0], MIB(199));
	advance(SECONDS(3));
	assert_in_range(call_time_ms("print batch", 0) -
				finding_of(stored_job(), MM_NEAR_LIMIT, 0)->elapsed_ms,
			1000, 1010);
}

MONITOR_TEST(a_warning_waits_while_the_job_rises_fast_enough_to_hit_the_limit)
{
	struct step *batch = start_full_job("shared");

	set_need(batch->tasks[0], MIB(190));
	advance(250);
	assert_string_equal(batch->printed, "");
	advance(500);
	assert_string_not_equal(batch->printed, "");
}

MONITOR_TEST(a_kill_is_printed_as_soon_as_the_memory_of_the_victim_is_free)
{
	struct step *batch = start_full_job("shared,warn=off");

	oom_kill(batch->tasks[0], .is_slow_to_free = true);
	advance(400);
	assert_string_equal(batch->printed, "");
	set_need(batch->tasks[0], 0);
	advance(10);
	assert_string_not_equal(batch->printed, "");
}

MONITOR_TEST(a_step_at_its_own_limit_defers_lines_too)
{
	struct step *batch = start_job(.request_bytes = MIB(1000), .spec = "shared");
	struct step *step = start_step(.request_bytes = MIB(100));

	set_need(step->tasks[0], MIB(99));
	advance(900);
	assert_string_equal(batch->printed, "");
	advance(300);
	assert_string_not_equal(batch->printed, "");
}

MONITOR_TEST(the_signal_waits_too_and_smaps_is_not_read_at_the_limit)
{
	struct step *batch = start_full_job("shared,signal=B:USR1");

	shared->logs_reads = true;
	set_need(batch->tasks[0], MIB(199));
	advance(900);
	assert_int_equal(count_calls("scancel *"), 0);
	advance(300);
	assert_true(call_position("print batch", 0) < call_position("scancel *", 0));
	assert_int_equal(count_calls("child opens */smaps"), 0);
}

MONITOR_TEST(smaps_is_read_once_a_leap_has_stopped_short_of_the_limit)
{
	struct step *batch = start_full_job("shared");

	shared->logs_reads = true;
	set_need(batch->tasks[0], MIB(190));
	advance(250);
	assert_int_equal(count_calls("child opens */smaps"), 0);
	advance(500);
	assert_int_equal(count_calls("child opens */smaps"), 1);
}

/* Walking 90 GiB may take 4.5 s. */
static size_t count_walks_of_rising_job(uint64_t mib_per_tick)
{
	struct step *batch = start_job(.request_bytes = MIB(102400), .spec = "shared");

	set_need(batch->tasks[0], MIB(91000));
	advance(SECONDS(2));
	shared->logs_reads = true;
	for (uint64_t mib = 91000; mib < 94000; mib += mib_per_tick) {
		set_need(batch->tasks[0], MIB(mib));
		advance(125);
	}
	assert_non_null(strstr(batch->printed, "is using"));
	return count_calls("child opens */smaps");
}

MONITOR_TEST(smaps_is_read_if_the_job_would_reach_the_limit_long_after_the_walk)
{
	assert_int_equal(count_walks_of_rising_job(50), 1);
}

MONITOR_TEST(smaps_is_not_read_if_the_job_would_reach_the_limit_during_the_walk)
{
	assert_int_equal(count_walks_of_rising_job(500), 0);
}

MONITOR_TEST(smaps_is_not_read_once_the_memory_has_gone)
{
	struct step *batch = start_full_job("shared");

	shared->logs_reads = true;
	set_need(batch->tasks[0], MIB(199));
	advance(250);
	oom_kill(batch->tasks[0]);
	advance(SECONDS(2));
	assert_string_equal(finding_kinds(stored_job()), "near-limit oom");
	assert_int_equal(count_calls("child opens */smaps"), 0);
}

MONITOR_TEST(nor_while_an_ssh_session_rushes_to_the_limit_on_a_node_with_no_step)
{
	struct cgroup *session;

	allocate_job(.request_bytes = MIB(300), .spec = "shared");
	watch_from_extern_step(0);
	session = create_task(next_step(NULL)->job, 0);
	advance(SECONDS(2));
	shared->logs_reads = true;
	set_need(session, MIB(280));
	advance(125);
	oom_kill(session);
	advance(SECONDS(2));
	assert_string_equal(finding_kinds(stored_job()), "near-limit oom");
	assert_int_equal(count_calls("child opens */smaps"), 0);
}

static void leap_and_wait(uint64_t need_bytes, uint64_t ms)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared,warn=off");

	shared->logs_reads = true;
	set_need(batch->tasks[0], need_bytes);
	advance(ms);
}

MONITOR_TEST(processes_are_read_at_the_limit_with_realtime_priority)
{
	leap_and_wait(MIB(199), 900);
	assert_true(count_calls("*open* /proc/*/status") > 0);
}

MONITOR_TEST(without_realtime_priority_scans_pause_at_the_limit_but_only_for_a_second)
{
	shared->denies_realtime = true;
	leap_and_wait(MIB(199), 900);
	assert_int_equal(count_calls("*open* /proc/*/status"), 0);
	advance(400);
	assert_true(count_calls("child opens /proc/*/status") > 0);
}

MONITOR_TEST(without_realtime_priority_a_leap_to_three_quarters_is_scanned_at_once)
{
	shared->denies_realtime = true;
	leap_and_wait(MIB(150), 125);
	assert_true(count_calls("child opens /proc/*/status") > 0);
}
