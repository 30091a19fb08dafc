#include "records.h"

#include "monitor/detect/leftover-shm.h"
#include "record/imbalance.h"
#include "report/findings.h"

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
	assert_true(finding.names_files);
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

static struct mm_bound bound_at(enum mm_bound_kind kind, uint64_t bytes, const char *key)
{
	return (struct mm_bound){ .kind = kind,
				  .step = "0",
				  .bytes = bytes,
				  .request_bytes = key || kind >= MM_BOUND_JOB ? MIB(400) : bytes,
				  .key = key };
}

/* Its remedy is half as much again. */
static struct mm_finding kill_at(struct mm_bound bound)
{
	struct mm_finding finding = mm_finding_blank(MM_OOM, "n1");

	mm_bound_enter(&bound, (struct mm_level){ .private_bytes = MIB(100) }, &finding);
	MM_COPY(finding.text, "out of memory: " MM_BATCH_SCRIPT " was killed on n1");
	mm_finding_set_remedy(&finding, mm_remedy_for(&bound, bound.bytes / 2 * 3));
	return finding;
}

static void assert_advice(struct mm_finding kill, const char *advice)
{
	assert_string_equal(strstr(summary_with(MM_FOR_OUTPUT, &kill, 1, ""), "--mem="), advice);
}

TEST(the_advice_names_the_limit_that_more_memory_would_not_raise)
{
	struct mm_bound bound = bound_at(MM_BOUND_JOB, MIB(100), "max");

	assert_advice(kill_at(bound),
		      "--mem=400M, and set max=150M (a guess: it ran out of memory)\n");
	bound.is_imposed = true;
	assert_advice(kill_at(bound),
		      "--mem=400M, and raise the limit of the cgroup that it was started in "
		      "(a guess: it ran out of memory)\n");
	assert_advice(kill_at(bound_at(MM_BOUND_JOB, MIB(300), "high")),
		      "--mem=520M, and remove high (a guess: it ran out of memory)\n");
	assert_advice(kill_at(bound_at(MM_BOUND_TASK, MIB(100), "task-max")),
		      "--mem=400M, and set task-max=150M (a guess: it ran out of memory)\n");
	assert_advice(
		kill_at(bound_at(MM_BOUND_STEP, MIB(100), NULL)),
		"--mem=400M, and use srun --mem=150M for step 0 (a guess: it ran out of memory)\n");
	assert_advice(kill_at(bound_at(MM_BOUND_JOB, MIB(400), NULL)),
		      "--mem=600M (a guess: it ran out of memory, so its real need is unknown)\n");
}

TEST(the_advice_says_when_more_memory_will_not_help)
{
	struct mm_finding kill = kill_at(bound_at(MM_BOUND_NODE, MM_UNLIMITED, NULL));

	MM_COPY(kill.remedy.kind, MM_REMEDY_RERUN);
	assert_advice(kill, "--mem=400M (more --mem will not help: run it again, and tell the "
			    "cluster's admins)\n");
	MM_COPY(kill.remedy.kind, MM_REMEDY_UNBIND);
	assert_advice(kill, "--mem=400M (more --mem will not help: loosen --mem-bind or numactl "
			    "--membind)\n");
}

TEST(each_limit_is_advised_once_for_its_highest_kill)
{
	struct mm_finding kills[] = { kill_at(bound_at(MM_BOUND_TASK, MIB(40), "task-max")),
				      kill_at(bound_at(MM_BOUND_TASK, MIB(100), "task-max")),
				      kill_at(bound_at(MM_BOUND_STEP, MIB(120), NULL)) };

	assert_contains(summary_with(MM_FOR_OUTPUT, kills, MM_COUNT(kills), ""),
			"--mem=400M, and set task-max=150M, and use srun --mem=180M for step 0 (");
}

TEST(a_fact_that_reads_like_a_remedy_is_not_one)
{
	struct mm_finding kill = kill_at(bound_at(MM_BOUND_JOB, MIB(400), NULL));

	mm_finding_add(&kill, "try --mem=1G, and set max=1G");
	mm_finding_add(&kill, MM_MEM_WILL_NOT_HELP "run it again");
	assert_advice(kill,
		      "--mem=600M (a guess: it ran out of memory, so its real need is unknown)\n");
}

TEST(the_batch_script_is_called_by_its_name)
{
	struct mm_finding finding = kill_at(bound_at(MM_BOUND_JOB, MIB(400), NULL));

	assert_contains(summary_with(MM_FOR_OUTPUT, &finding, 1, "/a/align-all-the-reads.sh"),
			"out of memory: 'align-all-the-reads.sh' was killed on n1");
	assert_contains(summary_with(MM_FOR_OUTPUT, &finding, 1, ""),
			"out of memory: the batch script was killed on n1");
	assert_contains(summary_with(MM_FOR_READER, &finding, 1, "/a/%s\033[2J\n.sh"),
			"out of memory: '%s?[2J?.sh' was killed on n1");
	/* As release 0.2 stored it. */
	MM_COPY(finding.text, "the kernel killed 'slurm_script' (pid 7) in the batch script on n1");
	assert_contains(summary_with(MM_FOR_OUTPUT, &finding, 1, "/a/job.sh"),
			"killed 'job.sh' (pid 7) in 'job.sh' on n1");
}

TEST(the_kinds_fill_a_record_exactly)
{
	size_t count = 0;

	for (const struct mm_finding_kind *kind = mm_finding_kinds; kind->name; kind++)
		count += kind->most;
	assert_int_equal(count, MM_MAX_FINDINGS);
}

TEST(rates_and_durations_get_a_readable_unit)
{
	assert_string_equal(mm_phrase_rate(20000).text, "69 MiB/h");
	assert_string_equal(mm_phrase_duration(900000).text, "15 min");
}
