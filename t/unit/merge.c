#include "records.h"

#include "record/attempts.h"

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

RUN_TESTS(cmocka_unit_test(the_highest_node_gives_the_jobs_figures),
	  cmocka_unit_test(a_missing_or_busy_node_or_no_lead_keeps_the_request),
	  cmocka_unit_test(each_attempt_of_a_requeued_job_is_kept_apart),
	  cmocka_unit_test(another_cluster_or_owner_is_another_job),
	  cmocka_unit_test(two_records_of_one_node_become_one),
	  cmocka_unit_test(a_long_job_keeps_its_largest_steps_and_counts_the_rest))
