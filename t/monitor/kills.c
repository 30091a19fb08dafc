/* OOM kills: who was killed, at which limit, and what follows. */
#include "harness/harness.h"

static struct step *start_small_job(const char *spec)
{
	struct step *batch = start_job(.request_bytes = MIB(100), .spec = spec);

	advance(SECONDS(1));
	return batch;
}

static void assert_kill(const struct mm_job_record *job, const char *step, uint64_t rank,
			const char *limit, uint64_t limit_bytes)
{
	const struct mm_finding *kill = finding_of(job, MM_OOM, 0);

	assert_int_equal(job->oom_kills, 1);
	assert_string_equal(kill->step, step);
	assert_int_equal(kill->rank, rank);
	assert_string_equal(kill->limit, limit);
	assert_int_equal(kill->limit_bytes, limit_bytes);
}

MONITOR_TEST(a_kill_is_seen_at_once_and_printed_once_while_the_job_runs)
{
	struct step *batch = start_small_job("shared");
	const struct mm_finding *kill;
	const struct mm_job_record *job;

	advance(30);
	oom_kill(batch->tasks[0]);
	advance(20);
	assert_contains(batch->printed, "solver");

	job = finish_job();
	assert_string_equal(finding_kinds(job), "oom");
	assert_kill(job, "batch", 0, "job", MIB(100));
	kill = finding_of(job, MM_OOM, 0);
	assert_int_equal(kill->elapsed_ms, 1030);
	assert_int_equal(kill->pid, batch->tasks[0]->pid);
	assert_string_equal(kill->process, "solver");
	assert_contains(kill->details, " resident\n");
	assert_string_equal(kill->remedy.kind, MM_REMEDY_REQUEST);
	assert_string_equal(kill->remedy.option, "--mem=150M");
	assert_true(kill->printed);
	assert_int_equal(times_printed(batch, kill), 1);
	assert_int_equal(job->state, MM_JOB_KILLED);
	assert_int_equal(job->advice.bytes, MIB(150));
	assert_int_equal(count_calls("scancel *"), 0);
}

MONITOR_TEST(a_kill_just_before_the_end_is_printed_all_the_same)
{
	struct step *batch = start_small_job("shared");

	oom_kill(batch->tasks[0]);
	assert_int_equal(times_printed(batch, finding_of(finish_job(), MM_OOM, 0)), 1);
}

MONITOR_TEST(a_killed_rank_is_named_in_the_output_of_the_job)
{
	struct step *batch = start_small_job("shared");
	struct step *step = start_step(.tasks = 3);

	set_need(step->tasks[2], MIB(20));
	oom_kill(step->tasks[1]);
	advance(SECONDS(2));

	assert_kill(stored_job(), "0", 1, "job", MIB(100));
	assert_int_equal(times_printed(batch, finding_of(stored_job(), MM_OOM, 0)), 1);
	assert_string_equal(step->printed, "");
}

MONITOR_TEST(a_kill_at_the_limit_of_a_step_says_so)
{
	start_job(.request_bytes = MIB(400), .spec = "shared");
	oom_kill(start_step(.request_bytes = MIB(80))->tasks[0]);
	assert_kill(finish_job(), "0", 0, "step", MIB(80));
}

MONITOR_TEST(a_kill_at_the_limit_of_a_task_says_so_and_the_advice_is_for_all_tasks)
{
	start_job(.request_bytes = MIB(200), .spec = "per-task");
	oom_kill(start_step(.tasks = 2)->tasks[1]);
	assert_kill(finish_job(), "0", 1, "task", MIB(100));
	assert_int_equal(stored_job()->advice.bytes, MIB(300));
}

MONITOR_TEST(without_the_log_the_counters_name_the_rank_and_the_limit_of_the_step)
{
	start_job(.request_bytes = MIB(400), .spec = "shared");
	oom_kill(start_step(.tasks = 2, .request_bytes = MIB(100))->tasks[1], .unlogged = true);
	assert_kill(finish_job(), "0", 1, "step", MIB(100));
	assert_int_equal(finding_of(stored_job(), MM_OOM, 0)->pid, MM_UNKNOWN);
}

MONITOR_TEST(without_the_log_the_counters_name_the_limit_of_the_task)
{
	start_job(.request_bytes = MIB(200), .spec = "per-task");
	oom_kill(start_step(.tasks = 2)->tasks[1], .unlogged = true);
	assert_kill(finish_job(), "0", 1, "task", MIB(100));
}

MONITOR_TEST(without_the_log_the_counters_name_the_limit_of_the_job)
{
	oom_kill(start_small_job("shared")->tasks[0], .unlogged = true);
	assert_kill(finish_job(), "batch", 0, "job", MIB(100));
}

MONITOR_TEST(a_hundred_kills_are_all_counted_and_give_a_bounded_message)
{
	struct step *batch = start_small_job("shared,warn=off");
	const struct mm_job_record *job;

	for (int i = 0; i < 100; i++) {
		oom_kill(batch->tasks[0], .unlogged = i >= 10);
		advance(100);
	}
	/* Five kills, and the count at 6, at 10 and at 100. */
	assert_in_range(count_calls("print batch"), 1, 8);

	job = finish_job();
	assert_int_equal(job->oom_kills, 100);
	assert_string_equal(finding_kinds(job), "oom oom oom oom oom oom");
	assert_contains(finding_of(job, MM_OOM, 5)->text, "100");
	assert_int_equal(times_printed(batch, finding_of(job, MM_OOM, 5)), 1);
}

static void log_kill(int priority, const char *job_path, const char *suffix)
{
	kernel_log(0, priority,
		   "oom-kill:constraint=CONSTRAINT_MEMCG,oom_memcg=%s%s,task_memcg=%s%s/step_batch"
		   "/user/task_0,task=secret,pid=1,uid=0",
		   job_path, suffix, job_path, suffix);
}

MONITOR_TEST(a_kill_in_another_job_and_a_line_from_user_space_are_ignored)
{
	struct step *batch = start_small_job("shared");

	log_kill(6, batch->job->path, "0");
	log_kill(11, batch->job->path, "");
	advance(SECONDS(3));
	assert_string_equal(batch->printed, "");
	oom_kill(batch->tasks[0]);

	assert_string_equal(finding_kinds(finish_job()), "oom");
	assert_string_equal(finding_of(stored_job(), MM_OOM, 0)->process, "solver");
}

MONITOR_TEST(a_kill_from_before_the_option_was_given_is_not_reported)
{
	struct step *earlier;

	allocate_job(.request_bytes = MIB(400));
	earlier = start_step(.name = "0", .request_bytes = MIB(64), .unwatched = true);
	oom_kill(earlier->tasks[0]);
	end_step(earlier, 0);
	start_step(.name = "1", .spec = "observe", .role = MM_ROLE_STEP_ONLY);
	advance(SECONDS(2));
	assert_string_equal(finding_kinds(finish_job()), "");
}

MONITOR_TEST(a_process_name_stays_text)
{
	struct step *batch = start_small_job("shared");
	const struct mm_finding *kill;

	oom_kill(batch->tasks[0], .name = "a\\x1b[2J\\x0a,pid=1");
	kill = finding_of(finish_job(), MM_OOM, 0);
	assert_string_equal(kill->process, "a?[2J?,pid=1");
	assert_int_equal(kill->pid, batch->tasks[0]->pid);
	assert_null(strchr(batch->printed, '\033'));
}

MONITOR_TEST(when_the_node_runs_out_the_job_is_not_blamed)
{
	struct step *batch = start_job(.request_bytes = MIB(1000), .spec = "shared");
	const struct mm_job_record *job;

	set_need(batch->tasks[0], MIB(500));
	advance(SECONDS(1));
	oom_kill(batch->tasks[0], .by_node = true);

	job = finish_job();
	assert_kill(job, "batch", 0, "node", MM_UNLIMITED);
	assert_int_equal(job->node_oom_kills, 1);
	assert_string_equal(finding_of(job, MM_OOM, 0)->remedy.kind, MM_REMEDY_RERUN);
	assert_false(job->outgrew);
	assert_int_equal(job->advice.bytes, MIB(1000));
}

MONITOR_TEST(nor_when_the_numa_memory_that_it_is_bound_to_runs_out)
{
	struct cgroup *task = start_small_job("shared")->tasks[0];

	kernel_log(0, 6,
		   "oom-kill:constraint=CONSTRAINT_CPUSET,global_oom,task_memcg=%s,task=solver,"
		   "pid=%llu,uid=1000",
		   task->path, (unsigned long long)task->pid);
	oom_kill(task, .by_node = true, .unlogged = true);
	assert_string_equal(finding_of(finish_job(), MM_OOM, 0)->remedy.kind, MM_REMEDY_UNBIND);
}

MONITOR_TEST(oom_task_has_each_task_killed_whole_and_its_victim_counts_once)
{
	struct step *step;

	start_small_job("shared,oom=task");
	step = start_step(.tasks = 2);
	assert_int_equal(setting_of(step->tasks[0], "memory.oom.group"), 1);
	assert_int_equal(setting_of(step->cgroup, "memory.oom.group"), 0);
	assert_int_equal(setting_of(step->job, "memory.oom.group"), 0);
	oom_kill(step->tasks[1]);
	assert_int_equal(step->job->total[KILLS], 2);

	assert_kill(finish_job(), "0", 1, "job", MIB(100));
	assert_int_equal(count_findings(stored_job(), MM_OOM), 1);
}

MONITOR_TEST(oom_job_cancels_the_job_once_after_the_kill_is_printed)
{
	struct step *batch = start_small_job("shared,oom=job");

	for (int i = 0; i < 2; i++) {
		oom_kill(batch->tasks[0]);
		advance(SECONDS(1));
	}
	assert_int_equal(count_calls("scancel *"), 1);
	assert_true(call_position("print batch", 0) < call_position("scancel 7", 0));
	assert_int_equal(count_calls("syslog info job 7: out of memory: cancelling the job*"), 1);
}

MONITOR_TEST(oom_job_on_a_step_cancels_that_step)
{
	start_small_job("shared");
	oom_kill(start_step(.spec = "shared,oom=job")->tasks[0]);
	advance(SECONDS(1));
	assert_int_equal(count_calls("scancel *"), 1);
	assert_int_equal(count_calls("scancel 7.0"), 1);
}

MONITOR_TEST(a_cancel_that_fails_is_tried_three_times_and_then_reported)
{
	struct step *batch = start_small_job("shared,oom=job");

	MM_COPY(shared->slurm.failing, "scancel *");
	oom_kill(batch->tasks[0]);
	advance(SECONDS(30));
	assert_int_equal(count_calls("scancel 7"), 3);
	assert_contains(batch->printed, "Connection refused");
}

MONITOR_TEST(oom_job_in_the_default_of_the_site_spares_a_step_with_its_own_option)
{
	struct step *step;

	start_job(.request_bytes = MIB(100), .spec = "shared,oom=job", .by_default = true);
	step = start_step(.spec = "shared");
	oom_kill(step->tasks[0]);
	advance(SECONDS(1));
	assert_int_equal(finish_job()->oom_kills, 1);
	assert_int_equal(count_calls("scancel *"), 0);
}

MONITOR_TEST(a_kill_in_a_later_part_of_a_heterogeneous_step_has_its_rank_and_limit)
{
	struct step *step;

	start_small_job("shared");
	step = start_step(.folder = "0+1", .tasks = 2, .request_bytes = MIB(50));
	oom_kill(step->tasks[1]);
	assert_kill(finish_job(), "0", 1, "step", MIB(50));
}
