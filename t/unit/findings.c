#include "records.h"

#include "record/imbalance.h"
#include "report/warnings.h"

/* Eight ranks of 100 MiB on two nodes, the last `large` of them with more. */
static bool is_imbalance(size_t large, uint64_t more_private, uint64_t more_shared,
			 struct mm_finding *finding)
{
	struct mm_node_record nodes[] = { node_record("n1", 0, 0), node_record("n2", 0, 0) };
	struct mm_task_record tasks[8];

	for (size_t i = 0; i < 8; i++)
		tasks[i] = (struct mm_task_record){
			.step = "0",
			.rank = i,
			.private_bytes = MIB(100 + i) + (i + large >= 8 ? more_private : 0),
			.shared_bytes = i + large >= 8 ? more_shared : 0
		};
	nodes[0].tasks = tasks;
	nodes[1].tasks = tasks + 4;
	nodes[0].task_count = nodes[1].task_count = 4;
	return mm_imbalance_find(nodes, 2, finding);
}

TEST(imbalance_is_one_rank_far_above_the_rest_in_its_own_memory)
{
	struct mm_finding finding;

	assert_false(is_imbalance(1, MIB(60), 0, &finding));
	assert_false(is_imbalance(1, 0, MIB(2000), &finding));
	assert_false(is_imbalance(3, MIB(500), 0, &finding));
	assert_true(is_imbalance(1, MIB(500), 0, &finding));
	assert_contains(finding.text, "rank 7 of step 0 on n2 had 607 MiB of its own");
	assert_contains(finding.text, "other 7 ranks is 103 MiB");
}

static void map(struct mm_smaps_result *look, const char *mode, const char *name, int rss_mib,
		int anonymous_mib, int locked_mib)
{
	char line[256];

	MM_FORMAT(line, "7f00-7f01 rw-%s 00000000 00:01 12       %s\n", mode, name);
	mm_mappings_read(&look->mappings, line);
	MM_FORMAT(line, "Rss: %d kB\n", rss_mib * 1024);
	mm_mappings_read(&look->mappings, line);
	MM_FORMAT(line, "Anonymous: %d kB\n", anonymous_mib * 1024);
	mm_mappings_read(&look->mappings, line);
	MM_FORMAT(line, "Locked: %d kB\n", locked_mib * 1024);
	mm_mappings_read(&look->mappings, line);
}

TEST(mappings_are_grouped_by_name)
{
	struct mm_finding finding = mm_finding_blank(MM_NEAR_LIMIT, "n1");
	struct mm_smaps_result look = { 0 };

	map(&look, "p", "", 100, 100, 100);
	map(&look, "p", "/opt/pmix/lib/libmpi.so", 30, 10, 0);
	map(&look, "s", "/dev/shm/vader_segment.n1.0 (deleted)", 11, 0, 0);
	map(&look, "s", "/dev/shm/ucx_shm_posix_1", 12, 0, 0);
	map(&look, "s", "/tmp/ompi.n1/pmix_dstor_ds21/smseg", 13, 0, 0);
	map(&look, "s", "/SYSV0000002a (deleted)", 14, 0, 0);
	map(&look, "s", "/dev/zero (deleted)", 15, 0, 0);
	mm_explain_smaps(&look, &finding);
	assert_contains(
		finding.details,
		"heap and anonymous 110 MiB, Open MPI segments 11 MiB, UCX segments 12 MiB, "
		"PMIx segments 13 MiB, SysV segments 14 MiB, other shared memory 15 MiB, files 20 "
		"MiB; of these, 100 MiB locked or pinned\n");
	assert_contains(finding.details, "MPI's copies");
}

TEST(what_will_go_with_the_job_is_no_leftover)
{
	struct mm_finding finding = mm_finding_blank(MM_LEFTOVER_SHM, "n1");
	struct mm_leftovers leftovers = { .charged_bytes = MIB(100), .processes_linger = true };

	assert_false(mm_explain_leftovers(&leftovers, &finding));
	leftovers.processes_linger = false;
	leftovers.candidates.has_private_mounts = true;
	assert_false(mm_explain_leftovers(&leftovers, &finding));
	leftovers.candidates = (struct mm_shm_list){ .count = 1,
						     .bytes = MIB(900),
						     .largest = { { "/dev/shm/x", MIB(900) } } };
	assert_true(mm_explain_leftovers(&leftovers, &finding));
	assert_int_equal(finding.bytes, MIB(100));
	assert_contains(finding.details, "probably among: /dev/shm/x");
}

TEST(the_remedy_names_what_held_the_job)
{
	struct mm_bound bound = { .kind = MM_BOUND_JOB, .request_bytes = MIB(400), .key = "max" };
	const struct mm_job_advice advice = { .form = MM_PER_CPU, .unit_bytes = MIB(130) };

	assert_string_equal(mm_say_remedy(&bound, MIB(150), &advice).text, "max=150M");
	assert_string_equal(mm_say_remedy(&bound, MIB(450), &advice).text,
			    "--mem-per-cpu=130M, without max");
	bound.is_share = true;
	assert_string_equal(mm_say_remedy(&bound, MIB(150), &advice).text, "--mem-per-cpu=130M");
	assert_string_equal(mm_say_rate(20000).text, "69 MiB/h");
	assert_string_equal(mm_say_duration(900000).text, "15 min");
}

RUN_TESTS(cmocka_unit_test(imbalance_is_one_rank_far_above_the_rest_in_its_own_memory),
	  cmocka_unit_test(mappings_are_grouped_by_name),
	  cmocka_unit_test(what_will_go_with_the_job_is_no_leftover),
	  cmocka_unit_test(the_remedy_names_what_held_the_job))
