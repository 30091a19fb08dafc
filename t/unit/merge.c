#include "records.h"

#include "base/text.h"
#include "record/attempts.h"
#include "record/commands.h"

static struct mm_attempts merged(struct mm_node_record *records, size_t count)
{
	struct mm_attempts all = { 0 };

	for (size_t i = 0; i < count; i++)
		assert_int_equal(mm_attempts_add(&all, &records[i]), 0);
	assert_int_equal(mm_attempts_merge(&all), 0);
	return all;
}

TEST(the_highest_node_gives_the_jobs_figures)
{
	struct mm_node_record records[] = { node_record("n2", 998, MIB(900)),
					    as_lead(node_record("n1", 1000, MIB(100)), 2, 0) };
	struct mm_attempts all = merged(records, MM_COUNT(records));

	assert_int_equal(all.count, 1);
	assert_string_equal(all.attempts[0].nodes[0].name, "n2");
	assert_int_equal(all.attempts[0].peak.bytes, MIB(900));
	assert_int_equal(all.attempts[0].advice.bytes, MIB(1100));
	assert_true(all.attempts[0].complete);
	mm_attempts_release(&all);
}

TEST(a_missing_or_busy_node_or_no_lead_keeps_the_request)
{
	struct mm_node_record records[] = { node_record("n2", 1000, MIB(100)),
					    as_lead(node_record("n1", 1000, MIB(100)), 2, 0) };
	const size_t ranges[][2] = { { 0, 1 }, { 1, 1 }, { 0, 2 } };

	for (size_t i = 0; i < MM_COUNT(ranges); i++) {
		struct mm_attempts all;

		records[0].settled = ranges[i][1] == 1;
		all = merged(records + ranges[i][0], ranges[i][1]);
		assert_false(all.attempts[0].complete);
		assert_int_equal(all.attempts[0].advice.bytes, 4 * MM_GIB);
		mm_attempts_release(&all);
	}
}

TEST(each_attempt_of_a_requeued_job_is_kept_apart)
{
	struct mm_node_record records[] = { node_record("n2", 1111, MIB(400)),
					    as_lead(node_record("n1", 1110, MIB(300)), 2, 1),
					    node_record("n2", 1090, MIB(200)),
					    as_lead(node_record("n1", 1000, MIB(100)), 2, 0) };
	struct mm_attempts all = merged(records, MM_COUNT(records));

	assert_int_equal(all.count, 2);
	assert_int_equal(all.attempts[0].peak.bytes, MIB(200));
	assert_int_equal(all.attempts[1].peak.bytes, MIB(400));
	assert_int_equal(all.attempts[1].facts.restart_count, 1);
	mm_attempts_release(&all);
}

#define DAY UINT64_C(86400)
#define NOW (100 * DAY)

static struct mm_node_record told(struct mm_node_record record, uint64_t slurm_start_time,
				  uint64_t restart_count)
{
	record.job.slurm_start_time = slurm_start_time;
	record.job.restart_count = restart_count;
	return record;
}

static struct mm_node_record lead_of(const char *nodes, uint64_t start, uint64_t restart_count)
{
	struct mm_node_record record = as_lead(node_record("n1", start, 1), 2, restart_count);

	record.node_list = nodes ? strdup(nodes) : NULL;
	return record;
}

/* Each attempt as "nodes:peak", oldest first. */
static const char *outline(struct mm_node_record *records, size_t count)
{
	static char text[128];
	struct mm_attempts all = merged(records, count);

	*text = '\0';
	for (size_t i = 0; i < all.count; i++)
		MM_APPEND(text, "%s%zu:%d", i ? " " : "", all.attempts[i].node_count,
			  (int)all.attempts[i].peak.bytes);
	mm_attempts_release(&all);
	return text;
}

#define assert_attempts(expected, ...) \
	do { \
		struct mm_node_record list[] = { __VA_ARGS__ }; \
		assert_string_equal(outline(list, MM_COUNT(list)), expected); \
	} while (0)

TEST(a_wrong_clock_neither_splits_nor_lengthens_a_job)
{
	const uint64_t clocks[] = { 5, NOW - DAY, NOW + DAY };

	/* Bits: Slurm's start time is known, the restart count is, the lead has the wrong clock. */
	for (size_t i = 0; i < 8 * MM_COUNT(clocks); i++) {
		struct mm_node_record records[] = {
			lead_of("n[1-2]", i & 4 ? clocks[i / 8] : NOW, 0),
			told(node_record("n2", i & 4 ? NOW : clocks[i / 8], 2),
			     i & 1 ? NOW : MM_UNKNOWN, i & 2 ? 0 : MM_UNKNOWN)
		};
		struct mm_attempts all;

		records[0].job.scheduled_time = NOW;
		all = merged(records, MM_COUNT(records));
		assert_int_equal(all.count, 1);
		assert_true(all.attempts[0].complete);
		assert_int_equal(all.attempts[0].end_time - all.attempts[0].start_time, 100);
		mm_attempts_release(&all);
	}
}

TEST(a_job_does_not_end_before_it_starts)
{
	struct mm_node_record records[] = { lead_of(NULL, NOW, 0),
					    node_record("n2", NOW - DAY, 2) };
	struct mm_attempts all;

	records[0].end_time = records[0].saved_time = records[1].end_time;
	all = merged(records, MM_COUNT(records));
	assert_int_equal(all.count, 1);
	assert_int_equal(all.attempts[0].start_time, NOW);
	assert_int_equal(all.attempts[0].end_time, NOW + 100);
	mm_attempts_release(&all);
}

TEST(slurms_facts_outweigh_the_clocks)
{
	/* No lead; then a reused id, and a requeue, whose clocks point to the wrong attempt. */
	assert_attempts("2:2", told(node_record("n1", NOW, 1), NOW, 0),
			told(node_record("n2", NOW - DAY, 2), NOW, 0));
	assert_attempts("1:1 1:2", told(lead_of("n[1-2]", NOW, 0), NOW, 0),
			told(node_record("n2", NOW, 2), NOW + DAY, 0));
	assert_attempts("2:2 2:3", lead_of(NULL, NOW, 0), lead_of(NULL, NOW + 300, 1),
			told(node_record("n2", NOW - 300, 2), MM_UNKNOWN, 0),
			told(node_record("n2", NOW, 3), MM_UNKNOWN, 1));
}

TEST(without_slurms_facts_a_record_fills_a_gap_in_the_node_list)
{
	assert_attempts("1:1 1:2", lead_of("n[1,3]", NOW, 0), node_record("n2", NOW + DAY, 2));
	assert_attempts("2:2 1:3", lead_of("n[1-2]", NOW, 0), node_record("n2", NOW, 2),
			node_record("n2", NOW + DAY, 3));
	assert_attempts("2:2 1:3", lead_of(NULL, NOW, 0), node_record("n2", NOW, 2),
			node_record("n3", NOW + DAY, 3));
	/* Two attempts with a record each, and with one between them. */
	assert_attempts("2:2 2:3", lead_of(NULL, NOW, 0), lead_of(NULL, NOW + 300, 1),
			node_record("n2", NOW + DAY, 2), node_record("n2", NOW + DAY + 300, 3));
	assert_attempts("1:1 2:3", lead_of(NULL, NOW, 0), lead_of(NULL, NOW + DAY, 1),
			node_record("n2", NOW + DAY - 300, 3));
	/* A record for each step. */
	assert_attempts("2:3", lead_of(NULL, NOW, 0), node_record("n2", NOW - DAY, 2),
			node_record("n2", NOW - DAY + 50, 3));
}

TEST(attempts_keep_their_order_if_the_clock_goes_back_between_them)
{
	struct mm_node_record records[] = { lead_of(NULL, NOW, 0), lead_of(NULL, NOW - DAY, 1) };
	struct mm_attempts all;

	records[1].job.scheduled_time = NOW + 300;
	all = merged(records, MM_COUNT(records));
	assert_int_equal(all.attempts[1].facts.restart_count, 1);
	assert_true(all.attempts[0].is_continued);
	assert_ptr_equal(mm_attempt_on(&all, "n1", NOW), &all.attempts[0]);
	assert_ptr_equal(mm_attempt_on(&all, "n1", NOW - DAY), &all.attempts[1]);
	assert_null(mm_attempt_on(&all, "n1", NOW + DAY));
	mm_attempts_release(&all);
}

TEST(another_cluster_or_owner_is_another_job)
{
	struct mm_node_record records[] = { node_record("n1", 1000, 1), node_record("n1", 1000, 1),
					    node_record("n1", 1000, 1) };
	struct mm_attempts all;

	records[1].job.uid++;
	MM_COPY(records[2].job.cluster, "d");
	all = merged(records, MM_COUNT(records));
	assert_int_equal(all.count, 3);
	mm_attempts_release(&all);
}

TEST(two_records_of_one_node_become_one)
{
	struct mm_node_record records[] = { as_lead(node_record("n1", 1000, MIB(100)), 2, 0),
					    node_record("n2", 1010, MIB(500)),
					    node_record("n2", 1020, MIB(200)) };
	struct mm_attempts all;

	records[1].oom_kills = records[2].oom_kills = 1;
	records[2].ran_out = true;
	records[2].peak.cache_bytes = MIB(900);
	all = merged(records, MM_COUNT(records));
	assert_int_equal(all.attempts[0].node_count, 2);
	assert_int_equal(all.attempts[0].peak.bytes, MIB(500));
	assert_int_equal(all.attempts[0].peak.cache_bytes, MIB(900));
	assert_int_equal(all.attempts[0].oom_kills, 2);
	assert_true(all.attempts[0].advice.bytes > 4 * MM_GIB);
	mm_attempts_release(&all);
}

static struct mm_node_record running(const char *name, uint64_t start, uint64_t mib)
{
	struct mm_node_record record = node_record("n2", start, MIB(mib));

	assert_int_equal(mm_node_record_reserve(&record), 0);
	record.commands[record.command_count++] = (struct mm_command){ .peak_bytes = MIB(mib),
								       .at_peak_bytes = MIB(mib),
								       .span_count = 1,
								       .spans_ms = { { 0, 900 } } };
	MM_COPY(record.commands->name, name);
	record.current.need_bytes = MIB(mib);
	return record;
}

TEST(the_peak_keeps_its_own_commands_and_the_need_is_the_latest)
{
	struct mm_node_record records[] = { as_lead(node_record("n1", 1000, MIB(100)), 2, 0),
					    running("prepare", 1010, 500),
					    running("solve", 1020, 900),
					    running("pack", 1025, 200) };
	struct mm_attempts all = merged(records, MM_COUNT(records));
	const struct mm_node_record *node = all.attempts[0].nodes;

	assert_string_equal(mm_node_peak_command(node)->name, "solve");
	assert_string_equal(node->commands[1].name, "pack");
	assert_int_equal(node->commands[1].at_peak_bytes, 0);
	assert_int_equal(mm_command_end_ms(&node->commands[1]), 5900);
	assert_int_equal(node->current.need_bytes, MIB(200));
	mm_attempts_release(&all);
}

TEST(a_long_job_keeps_its_largest_steps_and_counts_the_rest)
{
	struct mm_node_record record = mm_node_record_blank();

	assert_int_equal(mm_node_record_reserve(&record), 0);
	for (uint64_t i = 0; i < 1000; i++)
		mm_node_record_add_step(&record,
					&(struct mm_step_record){ .peak_bytes = i * 7 % 1000 });
	assert_int_equal(record.step_count, MM_MAX_STEPS);
	assert_int_equal(record.omitted_steps, 1000 - MM_MAX_STEPS);
	for (size_t i = 0; i < record.step_count; i++)
		assert_true(record.steps[i].peak_bytes >= 1000 - MM_MAX_STEPS);
	mm_node_record_release(&record);
}

TEST(a_take_back_in_any_record_of_any_node_is_the_jobs)
{
	for (size_t stopper = 0; stopper < 3; stopper++) {
		struct mm_node_record records[] = {
			as_lead(node_record("n1", 1000, MIB(100)), 2, 0),
			node_record("n2", 1000, MIB(100)),
			as_borrower(node_record("n2", 1050, MIB(1500)), MIB(1000))
		};
		struct mm_attempts all;

		records[0].request_bytes = records[1].request_bytes = MIB(1000);
		MM_COPY(records[stopper].taken_back, "step");
		all = merged(records, MM_COUNT(records));
		assert_int_equal(all.count, 1);
		assert_int_equal(all.attempts[0].taken_back, MM_TAKEN_AT_STEP);
		assert_int_equal(all.attempts[0].state, MM_JOB_CANCELLED);
		assert_int_equal(mm_job_taken_back_bytes(all.attempts), MIB(500));
		assert_int_equal(all.attempts[0].advice.bytes, 4 * MM_GIB);
		mm_attempts_release(&all);
	}
}
