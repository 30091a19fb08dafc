/* What `watch` can know of a running job: its live file, and the saves that follow its need. */
#include "harness/harness.h"

#include "record/totals.h"
#include "store/live.h"

#include <unistd.h>

static struct path live_path(void)
{
	return node_path(0, MM_LIVE_DIR "/%d/%d", (int)getuid(), JOB_ID);
}

static const struct mm_node_record *live_record(void)
{
	static struct mm_live live;
	FILE *file = fopen(live_path().text, "r");

	assert_non_null(file);
	assert_int_equal(fread(&live, sizeof(live), 1, file), 1);
	fclose(file);
	return &live.record;
}

MONITOR_TEST(the_live_file_follows_the_need_and_the_ranks_and_goes_with_the_job)
{
	struct step *step;

	start_job(.request_bytes = MIB(400), .spec = "shared");
	step = start_step(.tasks = 6);
	set_need(step->tasks[5], MIB(200));
	advance(SECONDS(5));
	set_need(step->tasks[5], MIB(20));
	set_need(step->tasks[2], MIB(50));
	advance(1125);
	assert_int_equal(live_record()->current.need_bytes, MIB(70));
	assert_int_equal(live_record()->peak.bytes, MIB(200));
	advance(SECONDS(1));
	assert_int_equal(live_record()->current.ranks[0].rank, 2);
	assert_int_equal(live_record()->current.ranks[1].need_bytes, MIB(20));
	assert_int_equal(finish_job()->nodes->current.need_bytes, MM_UNKNOWN);
	assert_int_equal(access(live_path().text, F_OK), -1);
}

MONITOR_TEST(steady_growth_gives_the_time_left_until_it_stops)
{
	struct step *batch = start_job(.request_bytes = MIB(1000), .spec = "shared");

	grow(batch->tasks[0], MIB(300), MIB(10));
	assert_in_range(mm_node_seconds_left(live_record(), 0), 67, 73);
	advance(SECONDS(5));
	assert_int_equal(mm_node_seconds_left(live_record(), 0), MM_UNKNOWN);
}

MONITOR_TEST(a_move_by_a_tenth_is_saved_within_two_seconds_and_a_smaller_one_is_not)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared");

	set_need(batch->tasks[0], MIB(258));
	advance(SECONDS(200));
	set_need(batch->tasks[0], MIB(130));
	advance(SECONDS(2));
	assert_int_equal(stored_job()->nodes->current.need_bytes, MIB(130));
	assert_int_equal(stored_job()->nodes->commands->need_bytes, MIB(130));
	set_need(batch->tasks[0], MIB(140));
	advance(SECONDS(20));
	assert_int_equal(stored_job()->nodes->current.need_bytes, MIB(130));
}

/* 100,000 jobs may save 1,000 times a second, which is once in 100 s for each. */
MONITOR_TEST(a_job_that_keeps_moving_stays_within_its_budget)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared");
	size_t first_saves = 0;

	for (int i = 0; i < 72; i++) {
		set_need(batch->tasks[0], MIB(i % 2 ? 100 : 200));
		advance(SECONDS(i < 12 ? 5 : 19));
		if (i == 11)
			first_saves = count_calls("save");
	}
	assert_in_range(first_saves, 6, 10);
	assert_in_range(count_calls("save") - first_saves, 5, 1140 / 100);
}
