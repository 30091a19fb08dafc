/* What failures say about the next request, and how the history keeps that. Sizes are MiB. */
#include "unit.h"

#include "sizing/history.h"
#include "sizing/setbacks.h"
#include "sizing/size.h"

#include <string.h>

#define MEMBER(array, task) .array_job_id = (array), .array_task_id = (task)
#define NO_ARRAY MEMBER(MM_UNKNOWN, MM_UNKNOWN)
#define RUN(how, request, need, ...) \
	{ \
		.kind = (how), .request_bytes = MIB(request), .peak_bytes = MIB(need), __VA_ARGS__ \
	}
#define WORKED(request, need, ...) RUN(MM_RUN_COMPLETE, request, need, __VA_ARGS__)
#define FAILED(request, ...) \
	RUN(MM_RUN_INCONCLUSIVE, request, 0, .failed_bytes = MIB(request), __VA_ARGS__)
#define KILLED(request, ...) RUN(MM_RUN_KILLED, request, request, __VA_ARGS__)
#define RUNS(...) \
	(const struct mm_run[]){ __VA_ARGS__ }, \
		sizeof((const struct mm_run[]){ __VA_ARGS__ }) / sizeof(struct mm_run)
#define HELD_AT(...) (mm_setback_of(RUNS(__VA_ARGS__), NULL).worked_bytes / MM_MIB)

TEST(a_failure_with_less_goes_back_to_the_last_request_that_worked)
{
	assert_int_equal(HELD_AT(FAILED(700, NO_ARRAY), WORKED(1500, 600, NO_ARRAY),
				 WORKED(4000, 600, NO_ARRAY)),
			 1500);
	assert_int_equal(HELD_AT(WORKED(1500, 600, NO_ARRAY), FAILED(700, NO_ARRAY)), 1500);
}

TEST(a_failure_that_memory_does_not_explain_changes_nothing)
{
	assert_int_equal(HELD_AT(FAILED(700, NO_ARRAY)), 0);
	assert_int_equal(HELD_AT(FAILED(700, NO_ARRAY), WORKED(700, 600, NO_ARRAY),
				 WORKED(1500, 600, NO_ARRAY)),
			 0);
	assert_int_equal(HELD_AT(FAILED(9000, NO_ARRAY), WORKED(20000, 600, NO_ARRAY)), 0);
}

TEST(it_is_over_once_as_little_has_worked_or_a_peak_explains_it)
{
	assert_int_equal(HELD_AT(WORKED(1500, 600, NO_ARRAY), WORKED(700, 600, NO_ARRAY),
				 FAILED(700, NO_ARRAY)),
			 0);
	assert_int_equal(HELD_AT(WORKED(4000, 1100, NO_ARRAY), FAILED(700, NO_ARRAY)), 0);
}

TEST(but_not_for_another_member_of_its_array_or_a_run_that_auto_had_lowered)
{
	assert_int_equal(HELD_AT(WORKED(700, 500, MEMBER(9, 2)), FAILED(700, MEMBER(9, 1)),
				 WORKED(1500, 600, MEMBER(5, 1))),
			 1500);
	assert_int_equal(HELD_AT(WORKED(700, 500, NO_ARRAY, .typed_bytes = MIB(1500)),
				 FAILED(700, NO_ARRAY), WORKED(1500, 600, NO_ARRAY)),
			 1500);
}

TEST(a_second_kill_counts_only_straight_after_one_of_the_same_work_with_less)
{
	assert_int_equal(mm_earlier_kill_bytes(RUNS(KILLED(300, NO_ARRAY), KILLED(200, NO_ARRAY))),
			 MIB(200));
	assert_int_equal(mm_earlier_kill_bytes(RUNS(KILLED(300, NO_ARRAY), KILLED(300, NO_ARRAY))),
			 0);
	assert_int_equal(
		mm_earlier_kill_bytes(RUNS(KILLED(300, NO_ARRAY), WORKED(300, 250, NO_ARRAY),
					   KILLED(200, NO_ARRAY))),
		0);
	assert_int_equal(
		mm_earlier_kill_bytes(RUNS(KILLED(300, MEMBER(9, 1)), KILLED(200, MEMBER(5, 2)))),
		0);
}

static struct mm_history history;
static uint64_t last_id;

/* As the monitor does: a run that was typed with 1500 learns from the history, and joins it. */
static struct mm_run add_attempt(uint64_t id, uint64_t restart_count, uint64_t array_job_id,
				 uint64_t request, bool fails, bool sizes_itself)
{
	struct mm_run entry = { .job_id = id,
				.restart_count = restart_count,
				.array_job_id = array_job_id,
				.state = fails ? MM_JOB_FAILED : MM_JOB_COMPLETED,
				.kind = fails ? MM_RUN_INCONCLUSIVE : MM_RUN_COMPLETE,
				.least_units = 1,
				.typed_bytes = MIB(1500),
				.request_bytes = MIB(request),
				.peak_bytes = MIB(600),
				.failed_bytes = fails ? MIB(request) : 0,
				.sizes_itself = sizes_itself };

	entry.end_time = ++last_id;
	entry.failed_bytes = mm_max(entry.failed_bytes,
				    mm_history_past_of(&history, &entry).setback.failed_bytes);
	mm_history_insert(&history, &entry);
	return entry;
}

static struct mm_run add(uint64_t array_job_id, uint64_t request, bool fails, bool sizes_itself)
{
	return add_attempt(last_id + 1, 0, array_job_id, request, fails, sizes_itself);
}

static struct mm_run rerun(struct mm_run job, bool fails)
{
	return add_attempt(job.job_id, 1, job.array_job_id, 1500, fails, false);
}

static uint64_t auto_mib(struct mm_run job)
{
	return mm_known_or(mm_auto_size(&history, &job).bytes, job.typed_bytes) / MM_MIB;
}

TEST(one_failure_ends_the_lowering_of_a_history_however_long_it_gets)
{
	struct mm_run job;

	history.count = 0;
	assert_in_range(auto_mib(add(MM_UNKNOWN, 1500, false, false)), 700, 800);
	job = add(MM_UNKNOWN, 780, true, false);
	assert_int_equal(auto_mib(job), 1500);
	rerun(job, false);
	for (int i = 0; i < 3 * MM_MAX_RUNS; i++)
		assert_int_equal(auto_mib(add(MM_UNKNOWN, 1500, false, false)), 1500);
}

TEST(but_raises_no_request_which_could_then_never_be_shown_to_work)
{
	struct mm_run job;

	history.count = 0;
	add(MM_UNKNOWN, 3000, false, false);
	job = add(MM_UNKNOWN, 1500, true, false);
	assert_int_equal(mm_setback_of(history.entries, history.count, NULL).worked_bytes,
			 MIB(3000));
	assert_int_equal(auto_mib(job), 1500);
}

TEST(a_member_that_fails_with_its_typed_request_too_leaves_no_trace_in_its_siblings)
{
	struct mm_run bad;

	history.count = 0;
	add(9, 1500, false, false);
	bad = add(9, 710, true, false);
	add(9, 710, false, false);
	rerun(bad, true);
	assert_in_range(auto_mib(add(MM_UNKNOWN, 1500, false, false)), 650, 800);
}

TEST(one_failure_ends_the_lowering_of_its_array)
{
	struct mm_run member;

	history.count = 0;
	for (int i = 0; i < 3; i++)
		member = add(9, 1500, false, false);
	assert_in_range(mm_auto_size_members(&history, &member).bytes, MIB(650), MIB(800));
	add(9, 710, true, false);
	member = add(9, 710, false, false);
	assert_int_equal(mm_auto_size_members(&history, &member).bytes, MM_UNKNOWN);
}

TEST(auto_does_not_lower_a_program_that_was_seen_to_size_itself_until_it_has_stopped)
{
	history.count = 0;
	assert_int_equal(auto_mib(add(9, 1500, false, true)), 1500);
	assert_int_equal(auto_mib(add(9, 1500, false, false)), 1500);
	assert_in_range(auto_mib(add(MM_UNKNOWN, 1500, false, false)), 650, 800);
}

/* The file was written by the last release that had only those columns. */
TEST(a_history_of_22_columns_opens_whole_and_gains_the_new_ones)
{
	FILE *old = fopen(MM_TEST_DATA "/history-22-columns", "r");
	FILE *new = tmpfile();
	char lines[2][256];
	size_t count = 0;

	history.count = 0;
	mm_history_parse(old, &history);
	mm_history_print(&history, new);
	rewind(old);
	rewind(new);
	for (; fgets(lines[0], sizeof(lines[0]), old); count++) {
		size_t length = strlen(lines[0]) - 1;

		assert_non_null(fgets(lines[1], sizeof(lines[1]), new));
		assert_memory_equal(lines[0], lines[1], length);
		assert_string_equal(lines[1] + length, " 0 0 0 0\n");
	}
	assert_int_equal(count, 4);
	fclose(old);
	fclose(new);
}
