/* How often the monitor reads which files, and the peak that comes of it. */
#include "harness/harness.h"

#define JOB_SAMPLE "read */job_7/memory.stat"

static void log_reads_from_now(void)
{
	forget_calls();
	shared->logs_reads = true;
}

/* With 16 tasks that have been still for long enough to be left alone. */
static struct step *start_idle_step(void)
{
	struct step *step;

	start_job(.request_bytes = MIB(400), .spec = "shared");
	step = start_step(.tasks = 16);
	for (size_t i = 0; i < 16; i++)
		set_need(step->tasks[i], MIB(5));
	advance(SECONDS(5));
	return step;
}

MONITOR_TEST(an_idle_job_is_sampled_eight_times_a_second_and_its_steps_not_at_all)
{
	start_idle_step();
	log_reads_from_now();
	advance(SECONDS(10));
	assert_int_equal(count_calls(JOB_SAMPLE), 80);
	assert_int_equal(count_calls("read */step_*/memory.stat"), 0);
	assert_int_equal(count_calls("write *"), 0);
}

MONITOR_TEST(tasks_are_sampled_once_a_second_while_the_job_changes)
{
	struct step *step = start_idle_step();

	log_reads_from_now();
	grow(step->tasks[0], MIB(45), MIB(10));
	assert_int_equal(count_calls("read */task_15/memory.stat"), 4);
}

MONITOR_TEST(only_children_read_proc_and_ever_more_rarely)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared");

	set_need(batch->tasks[0], MIB(20));
	advance(500);
	log_reads_from_now();
	advance(SECONDS(40));
	/* After 1, 2, 4, 8, 16 and 32 seconds. */
	assert_int_equal(count_calls("child opens /proc/*/status"), 6);
	assert_int_equal(count_calls("open /proc/*"), 0);
	assert_int_equal(count_calls("* /proc/*/smaps"), 0);
	assert_int_equal(finish_job()->nodes[0].sums.resident_bytes, MIB(20));
}

MONITOR_TEST(sampling_speeds_up_while_the_cache_moves_and_slows_down_afterwards)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared");

	advance(SECONDS(1));
	log_reads_from_now();
	read_files(batch->tasks[0], MIB(150), MIB(150));
	assert_in_range(count_calls(JOB_SAMPLE), 50, 100);
	advance(SECONDS(3));
	log_reads_from_now();
	advance(SECONDS(1));
	assert_int_equal(count_calls(JOB_SAMPLE), 8);
}

MONITOR_TEST(a_job_that_rises_fast_is_warned_close_to_the_mark)
{
	struct step *batch = start_job(.request_bytes = MIB(1000), .spec = "shared,warn=520M");

	grow(batch->tasks[0], MIB(600), MIB(400));
	/* A slow tick would be 50 MiB long. */
	assert_in_range(finding_of(finish_job(), MM_NEAR_LIMIT, 0)->bytes, MIB(520), MIB(530));
}

MONITOR_TEST(a_spike_between_two_samples_is_in_the_peak)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared");

	set_need(batch->tasks[0], MIB(50));
	advance(1010);
	set_need(batch->tasks[0], MIB(150));
	set_need(batch->tasks[0], MIB(50));
	advance(SECONDS(1));
	assert_int_equal(finish_job()->peak.bytes, MIB(150));
}

MONITOR_TEST(the_peak_of_a_job_is_of_its_steps_together_and_each_rank_has_its_own)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared");
	struct step *first = start_step(.name = "0", .tasks = 2);
	struct step *second = start_step(.name = "1");
	const struct mm_job_record *job;

	set_need(batch->tasks[0], MIB(10));
	set_need(first->tasks[0], MIB(40));
	set_need(first->tasks[1], MIB(60));
	set_need(second->tasks[0], MIB(50));
	advance(SECONDS(2));

	job = finish_job();
	assert_int_equal(job->peak.bytes, MIB(160));
	assert_int_equal(step_of(job, "0")->peak_bytes, MIB(100));
	assert_int_equal(step_of(job, "1")->peak_bytes, MIB(50));
	assert_int_equal(job->highest_task->rank, 1);
	assert_int_equal(job->highest_task->peak_bytes, MIB(60));
}
