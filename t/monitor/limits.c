/* The limits that the monitor sets, lifts and keeps in force. */
#include "harness/harness.h"

/* Slurm sets memory.high to 200 MiB, and memory.max to 300 MiB. */
static struct step *start_roomy_job(const char *spec, const char *site)
{
	return start_job(.request_bytes = MIB(200), .allowed_percent = 150, .spec = spec,
			 .site = site);
}

MONITOR_TEST(the_limits_are_set_before_a_step_may_start)
{
	struct step *batch =
		start_job(.request_bytes = MIB(400), .spec = "shared,high=100M,max=75%");

	assert_limits(batch->job, MIB(100), MIB(300));
}

MONITOR_TEST(observe_changes_no_limit)
{
	struct step *batch = start_roomy_job("observe", NULL);

	set_need(batch->tasks[0], MIB(250));
	advance(SECONDS(3));
	assert_limits(batch->job, MIB(200), MIB(300));
	assert_int_equal(count_calls("write *"), 0);
}

MONITOR_TEST(memory_high_is_lifted_the_moment_that_need_passes_it)
{
	struct step *batch = start_roomy_job("shared", NULL);
	const struct mm_finding *lift;

	set_need(batch->tasks[0], MIB(150));
	advance(2010);
	assert_limits(batch->job, MIB(200), MIB(300));
	set_need(batch->tasks[0], MIB(201));
	assert_limits(batch->job, MIB(300), MIB(300));
	advance(SECONDS(2));

	lift = finding_of(stored_job(), MM_NEAR_LIMIT, 0);
	assert_int_equal(lift->elapsed_ms, 2010);
	assert_contains(lift->text, "it may go on up to 300 MiB");
}

MONITOR_TEST(the_second_memory_high_that_slurm_puts_on_a_step_is_removed)
{
	assert_limits(start_roomy_job("shared", NULL)->cgroup, MIB(300), MIB(300));
}

MONITOR_TEST(page_cache_does_not_lift_memory_high)
{
	struct step *batch = start_roomy_job("shared", NULL);

	set_need(batch->tasks[0], MIB(50));
	read_files(batch->tasks[0], MIB(500), MIB(200));
	assert_true(batch->job->total[HIGH_EVENTS] > 0);
	assert_limits(batch->job, MIB(200), MIB(300));
}

MONITOR_TEST(memory_high_is_lifted_when_reclaim_has_failed_for_a_second)
{
	struct step *batch = start_roomy_job("shared", NULL);
	struct cgroup *task = batch->tasks[0];

	advance(SECONDS(1));
	/* The names of files in a tmpfs count as reclaimable, and are not. */
	add_to_counter(task, SLAB_RECLAIMABLE, MIB(210));
	add_to_counter(task, KERNEL, MIB(210));
	add_to_counter(task, USAGE, MIB(210));
	note_peak(task);
	advance(800);
	assert_limits(batch->job, MIB(200), MIB(300));
	advance(400);
	assert_limits(batch->job, MIB(300), MIB(300));
}

MONITOR_TEST(a_job_that_can_swap_keeps_its_memory_high_and_its_swap_is_need)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared,high=100M");

	shared->has_swap = true;
	set_need(batch->tasks[0], MIB(100));
	add_to_counter(batch->tasks[0], SWAP, MIB(60));
	advance(SECONDS(3));

	assert_limits(batch->job, MIB(100), MIB(400));
	assert_int_equal(finish_job()->peak.bytes, MIB(160));
}

MONITOR_TEST(at_high_throttle_leaves_memory_high_down_and_says_so_once)
{
	struct step *batch = start_roomy_job("shared", "at-high = throttle");

	set_need(batch->tasks[0], MIB(205));
	advance(SECONDS(3));
	assert_limits(batch->job, MIB(200), MIB(300));
	assert_string_equal(finding_kinds(stored_job()), "near-limit");
	assert_int_equal(times_printed(batch, finding_of(stored_job(), MM_NEAR_LIMIT, 0)), 1);
}

MONITOR_TEST(at_high_kill_makes_the_request_the_hard_limit)
{
	struct step *batch = start_roomy_job("shared,warn=off", "at-high = kill");

	assert_limits(batch->job, MIB(200), MIB(200));
	oom_kill(batch->tasks[0]);
	assert_int_equal(finding_of(finish_job(), MM_OOM, 0)->limit_bytes, MIB(200));
}

MONITOR_TEST(the_site_sets_a_ceiling_and_a_swap_limit_where_slurm_sets_none)
{
	struct step *batch = start_job(.request_bytes = MIB(200), .spec = "shared",
				       .unconstrained = true, .site = "ceiling = 150%\nswap = 10%");

	assert_limits(batch->job, MIB(200), MIB(300));
	assert_int_equal(setting_of(batch->job, "memory.swap.max"), MIB(20));
}

MONITOR_TEST(limits_that_slurm_rewrites_at_a_launch_are_back_before_the_tasks_start)
{
	struct step *batch = start_roomy_job("shared,max=280M", NULL);

	set_need(batch->tasks[0], MIB(210));
	assert_limits(batch->job, MIB(280), MIB(280));
	start_step();
	assert_limits(batch->job, MIB(280), MIB(280));
}

MONITOR_TEST(limits_that_slurm_rewrites_with_no_hook_are_back_within_a_second)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared,max=200M");

	advance(SECONDS(5));
	write_limits(batch->job, (struct mm_limits){ MIB(400), MIB(400) });
	advance(1125);
	assert_limits(batch->job, MIB(200), MIB(200));
}

MONITOR_TEST(memory_max_is_never_lowered_below_the_need)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared,max=200M");

	write_limits(batch->job, (struct mm_limits){ MIB(400), MIB(400) });
	set_need(batch->tasks[0], MIB(250));
	advance(SECONDS(2));
	assert_in_range(limits_of(batch->job).max_bytes, MIB(251), MIB(260));
	set_need(batch->tasks[0], MIB(100));
	advance(SECONDS(2));
	assert_limits(batch->job, MIB(200), MIB(200));
}

MONITOR_TEST(tasks_get_even_shares_or_their_task_max_and_the_script_gets_all)
{
	struct step *batch = start_job(.request_bytes = MIB(1024), .spec = "per-task");
	struct step *even = start_step(.name = "0", .tasks = 2);
	struct step *sized = start_step(.name = "1", .tasks = 2, .spec = "per-task,task-max=256M");
	struct step *pooled = start_step(.name = "2", .tasks = 2, .spec = "shared");

	assert_limits(batch->tasks[0], MM_UNLIMITED, MM_UNLIMITED);
	for (size_t i = 0; i < 2; i++) {
		assert_limits(even->tasks[i], MM_UNLIMITED, MIB(512));
		assert_limits(sized->tasks[i], MM_UNLIMITED, MIB(256));
		assert_limits(pooled->tasks[i], MM_UNLIMITED, MM_UNLIMITED);
	}
}

MONITOR_TEST(a_site_default_never_limits_a_job_to_less_than_its_request)
{
	struct step *batch =
		start_job(.request_bytes = MIB(2048), .spec = "per-task,task-max=512M,max=1500M",
			  .by_default = true, .unconstrained = true);

	assert_int_equal(limits_of(batch->job).max_bytes, MIB(2048));
	assert_int_equal(limits_of(start_step(.tasks = 2)->tasks[1]).max_bytes, MIB(1024));
}

MONITOR_TEST(a_step_whose_limit_is_above_that_of_its_job_is_refused)
{
	struct step *step;

	start_job(.request_bytes = MIB(1024), .spec = "shared");
	step = start_step(.spec = "per-task,task-max=4G", .answer = MM_MESSAGE_REFUSED);
	assert_contains(step->refusal, "task-max=4G");
}

MONITOR_TEST(a_model_that_the_site_forbids_is_refused)
{
	allocate_job(.request_bytes = MIB(200), .spec = "per-task", .site = "models = shared");
	assert_contains(start_step(.name = "batch", .answer = MM_MESSAGE_REFUSED)->refusal,
			"per-task");
}

MONITOR_TEST(a_limit_that_cannot_be_written_is_the_fault_of_the_node)
{
	allocate_job(.request_bytes = MIB(400), .spec = "shared,max=200M");
	shared->limits_are_read_only = true;
	assert_contains(start_step(.name = "batch", .answer = MM_MESSAGE_UNABLE)->refusal,
			"not allowed");
}

MONITOR_TEST(a_limit_that_cannot_be_set_again_is_logged_once)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared,max=200M");

	shared->limits_are_read_only = true;
	write_limits(batch->job, (struct mm_limits){ MIB(400), MIB(400) });
	advance(SECONDS(5));
	assert_int_equal(count_calls("syslog warning job 7: cannot set the limits of *"), 1);
}

MONITOR_TEST(under_a_broken_site_file_a_job_is_measured_but_not_limited_or_published)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared,max=200M",
				       .site = "ceiling = 50%");

	assert_contains(batch->printed, "mem-model.conf, line 1");
	assert_int_equal(count_calls("syslog *mem-model.conf, line 1*"), 1);
	set_need(batch->tasks[0], MIB(300));
	advance(SECONDS(1));

	assert_int_equal(finish_job()->peak.bytes, MIB(300));
	assert_int_equal(count_calls("write *"), 0);
	assert_string_equal(shared->slurm.stored_comment, "");
}

static void assert_resize_is_followed(bool unconstrained)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared,high=50%",
				       .unconstrained = unconstrained);

	set_need(batch->tasks[0], MIB(20));
	advance(SECONDS(2));
	resize_job(batch, MIB(200));
	advance(125);
	assert_limits(batch->job, MIB(100), MIB(200));
	oom_kill(batch->tasks[0]);
	assert_int_equal(finish_job()->advice.bytes, MIB(300));
	assert_contains(batch->printed, "of 200 MiB requested");
	assert_contains(shared->slurm.stored_comment, "request=209715200");
}

MONITOR_TEST(the_limits_the_summary_and_the_token_follow_a_resize)
{
	assert_resize_is_followed(false);
}

MONITOR_TEST(so_they_do_where_slurm_sets_no_limit)
{
	assert_resize_is_followed(true);
}

MONITOR_TEST(where_the_site_kills_at_high_the_advice_names_high_and_not_max)
{
	struct step *batch = start_job(.request_bytes = MIB(400), .spec = "shared,high=100M",
				       .site = "at-high = kill");

	oom_kill(batch->tasks[0]);
	end_step(batch, 0);
	assert_contains(strstr(batch->printed, "next time"), "high");
	assert_null(strstr(batch->printed, "max"));
}

static void assert_default_gives_way(const char *spec, uint64_t max_bytes)
{
	struct step *batch;

	allocate_job(.request_bytes = MIB(400), .spec = "shared", .by_default = true,
		     .unconstrained = true);
	watch_from_extern_step(0);
	assert_int_equal(limits_of(next_step(NULL)->job).max_bytes, MIB(400));
	give_job_option(spec);
	batch = start_step(.name = "batch");
	assert_int_equal(limits_of(batch->job).max_bytes, max_bytes);
}

MONITOR_TEST(an_option_that_the_extern_step_did_not_see_replaces_the_default)
{
	assert_default_gives_way("shared,max=100M", MIB(100));
}

MONITOR_TEST(so_does_off)
{
	assert_default_gives_way(NULL, MM_UNLIMITED);
}
