#include "records.h"

#include "record/imbalance.h"
#include "report/killed.h"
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
	assert_contains(finding.text, "rank 7 of step 0 on n2 used 607 MiB");
	assert_contains(finding.text, "other 7 ranks is 103 MiB");
}

static void map(struct mm_smaps_result *smaps, const char *mode, const char *name, int rss_mib,
		int anonymous_mib, int locked_mib)
{
	char line[256];

	MM_FORMAT(line, "7f00-7f01 rw-%s 00000000 00:01 12       %s\n", mode, name);
	mm_mappings_read(&smaps->mappings, line);
	MM_FORMAT(line, "Rss: %d kB\n", rss_mib * 1024);
	mm_mappings_read(&smaps->mappings, line);
	MM_FORMAT(line, "Anonymous: %d kB\n", anonymous_mib * 1024);
	mm_mappings_read(&smaps->mappings, line);
	MM_FORMAT(line, "Locked: %d kB\n", locked_mib * 1024);
	mm_mappings_read(&smaps->mappings, line);
}

TEST(mappings_are_grouped_by_name)
{
	struct mm_finding finding = mm_finding_blank(MM_NEAR_LIMIT, "n1");
	struct mm_smaps_result smaps = { 0 };

	map(&smaps, "p", "", 100, 100, 100);
	map(&smaps, "p", "/opt/pmix/lib/libmpi.so", 30, 10, 0);
	map(&smaps, "s", "/dev/shm/vader_segment.n1.0 (deleted)", 11, 0, 0);
	map(&smaps, "s", "/dev/shm/ucx_shm_posix_1", 12, 0, 0);
	map(&smaps, "s", "/tmp/ompi.n1/pmix_dstor_ds21/smseg", 13, 0, 0);
	map(&smaps, "s", "/SYSV0000002a (deleted)", 14, 0, 0);
	map(&smaps, "s", "/dev/zero (deleted)", 15, 0, 0);
	mm_explain_smaps(&smaps, &finding);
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

/* The summary of a job of 400 MiB with these findings, each of a kill. */
static const char *summary_with(enum mm_audience audience, struct mm_finding *findings,
				size_t count, const char *script)
{
	static struct mm_submission submission;
	struct mm_node_record record = as_lead(node_record("n1", 1000, MIB(100)), 1, 0);

	MM_COPY(submission.script, script);
	record.submission = &submission;
	record.request_bytes = record.limits.max_bytes = MIB(400);
	record.findings = findings;
	record.finding_count = record.oom_kills = count;
	record.node_oom_kills = strcmp(findings->limit, "node") == 0 ? count : 0;
	record.ran_out = true;
	return summary_for(audience, record);
}

static struct mm_kill_story story_at(enum mm_bound_kind kind, uint64_t bytes, const char *key)
{
	return (struct mm_kill_story){
		.victim = { .pid = 716, .name = "sim", .resident_bytes = MIB(90) },
		.bound = { .kind = kind,
			   .step = "0",
			   .bytes = bytes,
			   .request_bytes = key || kind >= MM_BOUND_JOB ? MIB(400) : bytes,
			   .key = key },
		.advice.unit_bytes = MIB(400),
		.before.private_bytes = MIB(100),
	};
}

static struct mm_finding kill_in(const char *step, struct mm_kill_story story)
{
	struct mm_finding finding = mm_finding_blank(MM_OOM, "n1");

	MM_COPY(finding.step, step);
	finding.rank = 0;
	mm_explain_kill(&story, &finding);
	mm_explain_kill_details(&story, &finding);
	return finding;
}

static void assert_advice(struct mm_kill_story story, const char *advice)
{
	struct mm_finding finding = kill_in("0", story);

	assert_string_equal(strstr(summary_with(MM_FOR_OUTPUT, &finding, 1, ""), "--mem="), advice);
}

TEST(the_advice_names_the_limit_that_more_memory_would_not_raise)
{
	struct mm_kill_story story = story_at(MM_BOUND_JOB, MIB(100), "max");

	assert_advice(story, "--mem=400M, and set max=150M (a guess: it ran out of memory)\n");
	story.bound.is_imposed = true;
	assert_advice(story, "--mem=400M, and raise the limit of the cgroup that it was started in "
			     "(a guess: it ran out of memory)\n");
	assert_advice(story_at(MM_BOUND_JOB, MIB(300), "high"),
		      "--mem=520M, and remove high (a guess: it ran out of memory)\n");
	assert_advice(story_at(MM_BOUND_TASK, MIB(100), "task-max"),
		      "--mem=400M, and set task-max=150M (a guess: it ran out of memory)\n");
	assert_advice(
		story_at(MM_BOUND_STEP, MIB(100), NULL),
		"--mem=400M, and use srun --mem=150M for step 0 (a guess: it ran out of memory)\n");
	assert_advice(story_at(MM_BOUND_JOB, MIB(400), NULL),
		      "--mem=600M (a guess: it ran out of memory, so its real need is unknown)\n");
}

TEST(the_advice_says_when_more_memory_will_not_help)
{
	struct mm_kill_story story = story_at(MM_BOUND_NODE, MM_UNLIMITED, NULL);

	assert_advice(story, "--mem=400M (more --mem will not help: run it again, and tell the "
			     "cluster's admins)\n");
	story.is_numa_bound = true;
	assert_advice(story, "--mem=400M (more --mem will not help: loosen --mem-bind or numactl "
			     "--membind)\n");
}

TEST(each_limit_is_advised_once_for_its_highest_kill)
{
	struct mm_finding kills[] = { kill_in("0", story_at(MM_BOUND_TASK, MIB(40), "task-max")),
				      kill_in("0", story_at(MM_BOUND_TASK, MIB(100), "task-max")),
				      kill_in("0", story_at(MM_BOUND_STEP, MIB(120), NULL)) };

	assert_contains(summary_with(MM_FOR_OUTPUT, kills, MM_COUNT(kills), ""),
			"--mem=400M, and set task-max=150M, and use srun --mem=180M for step 0 (");
}

TEST(a_rank_is_named_only_among_several)
{
	struct mm_kill_story story = story_at(MM_BOUND_JOB, MIB(400), NULL);
	struct mm_finding finding = kill_in("0", story);

	assert_contains(finding.text, "'sim' in rank 0 of step 0 was killed");
	story.is_only_task = true;
	finding = kill_in("0", story);
	assert_string_equal(
		finding.text,
		"out of memory: 'sim' in step 0 was killed on n1, at the job's limit of 400 MiB");
	assert_contains(finding.details, "it was pid 716, and had 90 MiB resident\n");
}

TEST(the_batch_script_is_called_by_its_name)
{
	struct mm_kill_story story = story_at(MM_BOUND_JOB, MIB(400), NULL);
	struct mm_finding finding;

	MM_COPY(story.victim.name, "slurm_script");
	finding = kill_in("batch", story);
	assert_string_equal(finding.process, "slurm_script");
	assert_contains(summary_with(MM_FOR_OUTPUT, &finding, 1, "/a/align-all-the-reads.sh"),
			"out of memory: 'align-all-the-reads.sh' was killed on n1");
	assert_contains(summary_with(MM_FOR_OUTPUT, &finding, 1, ""),
			"out of memory: the batch script was killed on n1");
	assert_contains(summary_with(MM_FOR_READER, &finding, 1, "/a/%s\033[2J\n.sh"),
			"out of memory: '%s?[2J?.sh' was killed on n1");
}

TEST(a_kill_stored_by_an_older_release_keeps_its_remedy_and_gets_the_scripts_name)
{
	struct mm_finding finding = mm_finding_blank(MM_OOM, "n1");

	MM_COPY(finding.limit, "node");
	MM_COPY(finding.text,
		"out of memory: the kernel killed 'slurm_script' (pid 7) in the batch "
		"script on n1, because the node itself ran out");
	mm_finding_add(&finding, "this is not your job's fault, and more --mem will not help: run "
				 "it again, and tell the cluster's admins");
	assert_contains(summary_with(MM_FOR_OUTPUT, &finding, 1, "/a/job.sh"),
			"killed 'job.sh' (pid 7) in 'job.sh' on n1");
	assert_contains(last_report,
			"next time: --mem=400M (more --mem will not help: run it again");
}

TEST(rates_and_durations_get_a_readable_unit)
{
	assert_string_equal(mm_phrase_rate(20000).text, "69 MiB/h");
	assert_string_equal(mm_phrase_duration(900000).text, "15 min");
}

RUN_TESTS(cmocka_unit_test(imbalance_is_one_rank_far_above_the_rest_in_its_own_memory),
	  cmocka_unit_test(mappings_are_grouped_by_name),
	  cmocka_unit_test(what_will_go_with_the_job_is_no_leftover),
	  cmocka_unit_test(the_advice_names_the_limit_that_more_memory_would_not_raise),
	  cmocka_unit_test(the_advice_says_when_more_memory_will_not_help),
	  cmocka_unit_test(each_limit_is_advised_once_for_its_highest_kill),
	  cmocka_unit_test(a_rank_is_named_only_among_several),
	  cmocka_unit_test(the_batch_script_is_called_by_its_name),
	  cmocka_unit_test(
		  a_kill_stored_by_an_older_release_keeps_its_remedy_and_gets_the_scripts_name),
	  cmocka_unit_test(rates_and_durations_get_a_readable_unit))
