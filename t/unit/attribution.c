#include "unit.h"

#include "base/text.h"
#include "measure/attribution.h"

static struct mm_attribution job;
static struct mm_attribution result;
static struct mm_need_sample now;

static int start_job(void **state)
{
	(void)state;
	job = (struct mm_attribution){ 0 };
	now = (struct mm_need_sample){ 0 };
	return 0;
}

/* A tick in which the job touched `new_mib` of fresh memory. */
static void tick(uint64_t need_mib, uint64_t top_mib, uint64_t new_mib)
{
	now = (struct mm_need_sample){ now.time_ms + 125, MIB(need_mib), MIB(top_mib),
				       now.faulted_bytes + MIB(new_mib) };
	mm_attribution_add_sample(&job, now);
}

static struct mm_command_memory process(const char *name, uint64_t mib, uint64_t mark_mib)
{
	struct mm_command_memory memory = { .bytes = MIB(mib),
					    .process_count = 1,
					    .age_ms = now.time_ms,
					    .pids = { *name, *name },
					    .largest_pid = *name,
					    .largest_bytes = MIB(mib),
					    .mark_bytes = MIB(mark_mib) };

	MM_COPY(memory.name, name);
	MM_FORMAT(memory.comm, "%.*s", (int)strcspn(name, " "), name);
	return memory;
}

#define scan(...) \
	scan_of(now, 0, (struct mm_command_memory[]){ __VA_ARGS__ }, \
		MM_COUNT(((struct mm_command_memory[]){ __VA_ARGS__ })))
/* It began at an earlier sample, or at the latest, and ends before the next. */
#define slow_scan(began, memory) scan_of(began, 60, (struct mm_command_memory[]){ memory }, 1)
static void scan_of(struct mm_need_sample began, uint64_t late_ms,
		    const struct mm_command_memory *list, size_t count)
{
	struct mm_per_command per_command = { .began = began,
					      .time_ms = now.time_ms + late_ms,
					      .need_bytes =
						      mm_max(began.need_bytes, now.need_bytes),
					      .faulted_bytes = now.faulted_bytes,
					      .count = count };

	memcpy(per_command.list, list, count * sizeof(*list));
	mm_attribution_add_scan(&job, &per_command);
}

static void hold(const char *name, uint64_t mib)
{
	tick(mib, mib, mib);
	scan(process(name, mib, mib));
}

/* Ends a copy of the job. */
static const char *peak_command(void)
{
	const struct mm_command *top;

	result = job;
	mm_attribution_conclude(&result, now.time_ms, true, job.top_bytes);
	top = mm_commands_at_peak(result.commands, result.count, job.top_bytes);
	return top ? top->name : "not seen";
}

#define JOB_TEST(name) TEST_WITH(name, start_job, NULL)

JOB_TEST(each_stage_has_its_peak_and_its_times)
{
	hold("gzip", 20);
	for (int i = 0; i < 80; i++)
		tick(20, 20, 0);
	hold("sort", 300);
	for (int i = 0; i < 80; i++)
		tick(300, 300, 0);
	tick(0, 0, 0);
	hold("gzip", 25);
	assert_string_equal(peak_command(), "sort");
	assert_int_equal(result.peak_ms, 10250);
	assert_int_equal(result.commands[0].peak_bytes, MIB(300));
	assert_int_equal(mm_command_start_ms(&result.commands[0]), 10125);
	assert_int_equal(mm_command_end_ms(&result.commands[0]), 20375);
	assert_int_equal(result.commands[1].peak_bytes, MIB(25));
	assert_int_equal(result.commands[1].span_count, 2);
}

static void hold_with_workers(uint64_t shared_mib, uint64_t worker_count, uint64_t each_mib)
{
	uint64_t mib = shared_mib + worker_count * each_mib;
	struct mm_command_memory memory = process("R", mib, shared_mib);

	memory.worker_count = worker_count;
	memory.workers_bytes = MIB(worker_count * each_mib);
	tick(mib, mib, mib);
	scan(memory);
}

JOB_TEST(fewer_workers_save_their_part_at_the_peak_but_not_what_the_parent_needs_alone)
{
	hold("R", 700);
	hold_with_workers(400, 8, 20);
	hold_with_workers(400, 8, 100);
	hold_with_workers(400, 2, 150);
	peak_command();
	assert_int_equal(result.commands->workers.count, 8);
	assert_int_equal(mm_command_peak_with_bytes(result.commands, 4), MIB(800));
	assert_int_equal(mm_command_peak_with_bytes(result.commands, 2), MIB(700));
}

JOB_TEST(a_spike_in_a_process_that_lives_on_is_found_by_its_high_water_mark)
{
	tick(80, 80, 80);
	scan(process("a", 50, 50), process("b", 30, 30));
	tick(80, 280, 200);
	scan(process("a", 50, 50), process("b", 30, 230));
	assert_string_equal(peak_command(), "b");
	assert_int_equal(result.commands[0].at_peak_bytes, MIB(230));
	assert_int_equal(result.commands[1].at_peak_bytes, MIB(50));
}

static void assert_spike_is_found(void)
{
	tick(20, 20, 0);
	scan(process("a", 20, 200));
	assert_string_equal(peak_command(), "a");
	assert_int_equal(result.commands[0].at_peak_bytes, MIB(200));
}

JOB_TEST(so_is_one_that_came_and_went_while_a_scan_was_held_up)
{
	struct mm_need_sample began;

	hold("a", 20);
	tick(120, 120, 100);
	began = now;
	tick(20, 200, 80);
	slow_scan(began, process("a", 125, 125));
	assert_spike_is_found();
}

JOB_TEST(and_one_whose_mark_a_scan_read_before_any_sample_showed_it)
{
	hold("a", 20);
	tick(120, 120, 100);
	slow_scan(now, process("a", 110, 200));
	tick(20, 200, 80);
	assert_spike_is_found();
}

JOB_TEST(and_one_that_was_freed_between_its_sample_and_the_scan)
{
	hold("a", 20);
	tick(200, 200, 180);
	slow_scan(now, process("a", 20, 200));
	assert_spike_is_found();
}

JOB_TEST(a_command_that_grew_after_a_spike_within_one_scan_is_not_blamed)
{
	struct mm_need_sample began;

	hold("a", 20);
	began = now;
	tick(0, 300, 280);
	tick(200, 200, 200);
	slow_scan(began, process("b", 200, 200));
	tick(200, 200, 0);
	scan(process("b", 200, 200));
	assert_string_equal(peak_command(), "not seen");
}

JOB_TEST(growth_during_a_scan_calls_for_another)
{
	struct mm_need_sample began;

	tick(90, 90, 90);
	began = now;
	tick(100, 100, 10);
	slow_scan(began, process("a", 90, 90));
	tick(100, 100, 0);
	assert_true(job.since.has_moved);
	scan(process("a", 100, 100));
	tick(100, 100, 0);
	assert_false(job.since.has_moved);
}

JOB_TEST(a_spike_in_a_process_that_has_gone_is_not_blamed_on_another)
{
	hold("a", 50);
	tick(50, 250, 200);
	scan(process("a", 50, 50));
	assert_string_equal(peak_command(), "not seen");
	assert_int_equal(result.commands[0].peak_bytes, MIB(50));
}

JOB_TEST(nor_on_one_whose_mark_is_old_or_includes_a_mapped_file)
{
	hold("a", 50);
	tick(50, 250, 200);
	scan(process("a", 50, 900));
	assert_string_equal(peak_command(), "not seen");
	tick(50, 900, 850);
	scan(process("a", 50, 900));
	assert_string_equal(peak_command(), "not seen");
}

JOB_TEST(nor_on_one_that_had_exited_within_the_same_tick)
{
	hold("a", 200);
	tick(0, 300, 300);
	assert_string_equal(peak_command(), "not seen");
}

JOB_TEST(nor_on_one_that_grew_afterwards)
{
	hold("a", 20);
	tick(0, 300, 280);
	hold("b", 200);
	assert_string_equal(peak_command(), "not seen");
}

JOB_TEST(a_command_that_grows_until_it_exits_keeps_what_was_seen_of_it)
{
	hold("sort", 280);
	tick(300, 300, 90);
	tick(0, 0, 0);
	assert_string_equal(peak_command(), "sort");
	assert_int_equal(result.commands[0].at_peak_bytes, MIB(280));
}

JOB_TEST(so_does_one_that_exits_while_the_next_scan_starts)
{
	/* Whether or not a sample shows the exit before the scan ends. */
	for (int sample_count = 0; sample_count < 2; sample_count++) {
		struct mm_need_sample began;

		start_job(NULL);
		hold("sort", 62);
		tick(72, 72, 10);
		tick(72, 72, 0);
		began = now;
		if (sample_count > 0)
			tick(1, 72, 0);
		slow_scan(began, process("bash", 1, 1));
		assert_string_equal(peak_command(), "sort");
		assert_int_equal(result.commands[0].at_peak_bytes, MIB(62));
		assert_int_equal(result.peak_ms, 250);
	}
}

JOB_TEST(and_one_whose_top_only_the_sample_after_that_scan_shows)
{
	hold("sort", 280);
	tick(285, 285, 5);
	slow_scan(now, process("bash", 1, 1));
	tick(1, 300, 15);
	scan(process("bash", 1, 1));
	assert_string_equal(peak_command(), "sort");
	assert_int_equal(result.commands[0].at_peak_bytes, MIB(280));
	assert_int_equal(result.commands[0].need_bytes, 0);
}

JOB_TEST(and_one_that_reaches_its_top_and_exits_during_its_only_scan)
{
	struct mm_need_sample began;

	hold("bash", 1);
	tick(280, 280, 280);
	began = now;
	tick(300, 300, 20);
	tick(1, 300, 0);
	slow_scan(began, process("sort", 280, 280));
	assert_string_equal(peak_command(), "sort");
	assert_int_equal(result.commands[0].at_peak_bytes, MIB(280));
}

JOB_TEST(a_command_is_not_blamed_for_a_larger_one_that_replaced_it)
{
	hold("a", 200);
	tick(220, 220, 220);
	scan(process("b", 190, 190));
	assert_string_equal(peak_command(), "b");
}

JOB_TEST(memory_that_outlasts_its_command_does_not_keep_it_running)
{
	hold("a", 200);
	scan(process("bash", 1, 1));
	assert_true(job.since.has_moved);
	tick(200, 200, 0);
	scan(process("bash", 1, 1));
	assert_int_equal(job.commands[0].need_bytes, 0);
}

JOB_TEST(files_last_beyond_the_exit_of_a_process_of_their_size)
{
	struct mm_command_memory files = process(MM_TMPFS_FILES, 101, 0);

	files.process_count = 0;
	tick(201, 201, 201);
	scan(files, process("a", 100, 100));
	for (int i = 0; i < 8; i++)
		tick(101, 101, 0);
	assert_string_equal(peak_command(), MM_TMPFS_FILES);
	assert_int_equal(mm_command_end_ms(&result.commands[0]), 1125);
	assert_int_equal(mm_command_end_ms(&result.commands[1]), 250);
}

JOB_TEST(the_victim_of_a_kill_has_its_size_at_the_kill)
{
	hold("python3 a.py", 50);
	tick(400, 400, 350);
	mm_attribution_add_kill(&job, &(struct mm_process){ 'p', "python3", MIB(410) });
	assert_string_equal(peak_command(), "python3 a.py");
	assert_int_equal(result.commands[0].peak_bytes, MIB(400));
	assert_int_equal(mm_command_end_ms(&result.commands[0]), 250);
}

JOB_TEST(a_victim_is_not_taken_for_a_worker_of_a_command_whose_pids_surround_it)
{
	const struct mm_process victim = { 'p', "python3", MIB(950) };
	struct mm_command_memory pool = process("python3 pool.py", 50, 50);

	pool.pids[0] = pool.largest_pid = 'p' - 1;
	pool.pids[1] = 'p' + 4;
	tick(350, 350, 350);
	scan(process("python3 big.py", 300, 300), pool);
	tick(50, 1000, 650);
	mm_attribution_add_kill(&job, &victim);
	assert_string_equal(mm_attribution_script_of(&job, &victim), "python3 big.py");
	assert_null(mm_attribution_script_of(&job, &(struct mm_process){ 9999, "python3", 0 }));
	assert_string_equal(peak_command(), "python3 big.py");
	assert_int_equal(result.commands[1].peak_bytes, MIB(50));
}

JOB_TEST(a_victim_that_no_scan_saw_gets_what_the_others_leave)
{
	hold("python3 a.py", 50);
	tick(50, 400, 350);
	mm_attribution_add_kill(&job, &(struct mm_process){ 9999, "python3", MIB(360) });
	assert_string_equal(peak_command(), "python3");
	assert_int_equal(result.commands[0].at_peak_bytes, MIB(350));
}

JOB_TEST(any_job_keeps_its_largest_commands_in_order_and_within_its_peak)
{
	uint64_t seed = 5;

	for (int round = 0; round < 200; round++) {
		uint64_t largest_mib = 0;
		uint64_t sum_bytes = 0;

		start_job(NULL);
		for (int i = 0; i < 300; i++) {
			const char name[] = { (char)('0' + random_below(&seed, 50)), '\0' };
			uint64_t mib = 1 + random_below(&seed, 1000);

			largest_mib = mm_max(largest_mib, mib);
			hold(name, mib);
			for (uint64_t k = random_below(&seed, 4); k > 0; k--)
				tick(mib / k, mib + random_below(&seed, 100),
				     random_below(&seed, 99));
		}
		peak_command();
		assert_int_equal(result.commands[0].peak_bytes, MIB(largest_mib));
		for (const struct mm_command *each = result.commands;
		     each < result.commands + result.count; each++) {
			const uint64_t *times_ms = &each->spans_ms[0][0];

			sum_bytes += each->at_peak_bytes;
			assert_true(each->at_peak_bytes <= each->peak_bytes);
			for (size_t i = 1; i < 2 * each->span_count; i++)
				assert_in_range(times_ms[i], times_ms[i - 1], now.time_ms);
		}
		assert_true(sum_bytes <= job.top_bytes);
	}
}
