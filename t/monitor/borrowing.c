/*
 * A lowered job borrows idle memory, and gives it back. It has 200 MiB of the 1000 that it typed.
 */
#include "harness/retry.h"

#include "store/take-backs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/fanotify.h>
#include <sys/file.h>
#include <sys/stat.h>

#define LENDS "borrow = yes"
/* 300 MiB of it are never lent. */
#define NODE_MIB 10000

static void set_node(uint64_t available_mib, uint64_t cache_mib)
{
	write_file(node_path(0, "/proc/meminfo"),
		   "MemTotal: %d kB\nMemFree: %" PRIu64 " kB\nMemAvailable: %" PRIu64 " kB\n"
		   "Active(file): 0 kB\nInactive(file): %" PRIu64 " kB\nMapped: 0 kB\n",
		   NODE_MIB * 1024, mm_sub_sat(available_mib, cache_mib) * 1024,
		   available_mib * 1024, cache_mib * 1024);
}

static struct step *start_lowered_with(struct job_options options)
{
	options.request_bytes = MIB(200);
	options.spec = options.spec ? options.spec : "auto";
	options.site = options.site ? options.site : LENDS;
	options.retry_state = options.retry_state ? options.retry_state : LOWERED;
	allocate_job_with(options);
	set_node(5000, 0);
	return with_output(start_step(.name = "batch"));
}

#define start_lowered(...) start_lowered_with((struct job_options){ __VA_ARGS__ })

static struct step *start_borrowing(uint64_t mib)
{
	struct step *batch = start_lowered();

	set_need(batch->tasks[0], MIB(mib));
	advance(SECONDS(10));
	return batch;
}

/* Another job's batch step, whose limit is its request. */
static struct cgroup *add_owner(int job_id, uint64_t request_mib, uint64_t need_mib)
{
	struct cgroup *job;
	struct cgroup *step;
	char name[64];

	MM_FORMAT(name, "test.slice/slurmstepd.scope/job_%d", job_id);
	job = create_cgroup(0, NULL, name);
	step = create_cgroup(0, job, "step_batch/user");
	set_need(step, MIB(need_mib));
	if (request_mib > 0)
		write_limits(job, (struct mm_limits){ MIB(request_mib), MIB(request_mib) });
	return step;
}

/* The same with a loan, and with no monitor. */
static struct cgroup *add_borrower(int job_id, uint64_t need_mib, uint64_t age_ms)
{
	struct cgroup *step = add_owner(job_id, 5000, need_mib);
	struct stat status;

	assert_int_equal(stat(cgroup_file(step->parent, "").text, &status), 0);
	write_file(node_path(0, "/run/mem-model/%d/loan", job_id),
		   "job %d\ncgroup %ju\nrequest %" PRIu64 "\nbegan %" PRIu64 "\nnodes 1\n", job_id,
		   (uintmax_t)status.st_ino, MIB(200), shared->now_ms - age_ms);
	return step;
}

static bool was_killed(const struct cgroup *step)
{
	return setting_of(step, "cgroup.kill") == 1;
}

static void assert_taken_back(struct step *batch, enum mm_take_back reason)
{
	const struct mm_job_record *job;

	assert_true(was_killed(batch->cgroup));
	end_step(batch, SIGKILL);
	assert_requeued_with(1000);
	assert_int_equal(retry_state().retries, 0);
	assert_int_equal(retry_state().taken_back, reason);
	assert_false(retry_state().failed_below_typed);
	job = stored_job();
	assert_int_equal(job->taken_back, reason);
	assert_int_equal(count_findings(job, MM_OOM), 0);
	assert_int_equal(job->oom_kills, 0);
	assert_false(job->ran_out);
	assert_int_equal(mm_take_backs_read(node_path(0, MM_TAKE_BACKS_PATH).text).jobs, 1);
}

MONITOR_TEST(it_has_its_typed_limit_from_the_start_and_is_warned_only_near_that)
{
	struct step *batch = start_lowered();

	assert_limits(batch->job, MIB(1000), MIB(1000));
	assert_limits(batch->cgroup, MIB(1000), MIB(1000));
	assert_true(batch->is_first_victim);
	grow(batch->tasks[0], MIB(890), MIB(100));
	assert_null(strstr(batch->printed, "warning"));
	grow(batch->tasks[0], MIB(920), MIB(100));
	assert_non_null(strstr(batch->printed, "of its limit of 1000 MiB"));
	assert_not_requeued();
	assert_int_equal(stored_job()->request_bytes, MIB(200));
	assert_int_equal(stored_job()->nodes->loan_bytes, MIB(1000));
}

static void assert_no_loan(const struct step *batch)
{
	assert_limits(batch->job, MIB(200), MIB(200));
	assert_false(batch->is_first_victim);
}

MONITOR_TEST(a_site_lends_nothing_by_default)
{
	assert_no_loan(start_lowered(.site = "retry-max = 1T"));
}

MONITOR_TEST(a_job_that_was_not_lowered_is_an_owner)
{
	assert_no_loan(start_auto(.site = LENDS));
}

MONITOR_TEST(a_job_that_could_not_be_requeued_gets_no_loan)
{
	shared->slurm.forbids_requeue = true;
	assert_no_loan(start_lowered());
}

MONITOR_TEST(nor_does_one_whose_tasks_would_keep_their_score)
{
	allocate_job(.request_bytes = MIB(200), .spec = "auto", .site = LENDS,
		     .retry_state = LOWERED);
	assert_no_loan(start_step(.name = "batch", .cannot_borrow = true));
}

MONITOR_TEST(a_job_that_runs_out_for_lack_of_a_loan_uses_no_retry)
{
	struct step *batch;

	allocate_job(.request_bytes = MIB(200), .spec = "auto", .site = LENDS,
		     .retry_state = LOWERED);
	batch = with_output(start_step(.name = "batch", .cannot_borrow = true));
	kill_and_fail(batch);
	assert_requeued_with(1000);
	assert_int_equal(retry_state().retries, 0);
	assert_int_equal(stored_job()->taken_back, MM_TAKEN_AT_START);
}

MONITOR_TEST(the_cap_is_a_share_of_the_allocation)
{
	const struct step *batch = start_lowered(.site = "borrow = 400%", .allowed_percent = 150);

	assert_limits(batch->job, MIB(800), MIB(800));
}

MONITOR_TEST(retry_max_is_a_cap_too)
{
	const struct step *batch = start_lowered(.site = LENDS "\nretry-max = 1T, main:600M");

	assert_limits(batch->job, MIB(600), MIB(600));
}

MONITOR_TEST(it_has_the_room_that_slurm_gives_its_typed_request)
{
	const struct step *batch = start_lowered(.allowed_percent = 150);

	assert_limits(batch->job, MIB(1000), MIB(1500));
}

MONITOR_TEST(a_cap_takes_none_of_slurms_own_room_away)
{
	const struct step *batch = start_lowered(.site = "borrow = 200%", .allowed_percent = 400);

	assert_limits(batch->job, MIB(400), MIB(800));
}

MONITOR_TEST(percentages_are_of_the_typed_request_where_slurm_sets_no_limit_too)
{
	const struct step *batch = start_lowered(.spec = "auto,max=50%", .unconstrained = true);

	assert_limits(batch->job, MIB(500), MIB(500));
}

MONITOR_TEST(a_step_borrows_too_unless_it_has_a_size_of_its_own)
{
	const struct step *batch = start_lowered();
	const struct step *whole = start_step();
	const struct step *fixed = start_step(.name = "1", .request_bytes = MIB(80));

	assert_limits(batch->job, MIB(1000), MIB(1000));
	assert_limits(whole->cgroup, MIB(1000), MIB(1000));
	assert_limits(fixed->cgroup, MIB(80), MIB(80));
	assert_true(whole->is_first_victim && fixed->is_first_victim);
}

MONITOR_TEST(a_new_monitor_does_not_raise_the_limits_twice)
{
	struct step *batch = start_lowered(.allowed_percent = 150);
	const struct step *step = start_step();

	monitor_kill(0);
	restart_monitor(0);
	advance(SECONDS(2));
	assert_limits(batch->job, MIB(1000), MIB(1500));
	assert_int_equal(limits_of(step->cgroup).max_bytes, MIB(1500));
}

MONITOR_TEST(a_kill_at_the_typed_limit_is_an_ordinary_retry_from_there)
{
	kill_and_fail(start_lowered());
	assert_requeued_with(2000);
	assert_int_equal(retry_state().retries, 1);
	assert_int_equal(retry_state().loan_bytes, 0);
	assert_int_equal(stored_job()->taken_back, MM_NOT_TAKEN_BACK);
}

MONITOR_TEST(a_kill_at_the_cap_doubles_the_cap)
{
	kill_and_fail(start_lowered(.site = "borrow = 200%"));
	assert_requeued_with(800);
}

MONITOR_TEST(it_is_stopped_only_once_the_nodes_reserve_is_touched)
{
	struct step *batch = start_borrowing(600);

	set_node(310, 0);
	advance(SECONDS(2));
	assert_false(was_killed(batch->cgroup));
	set_node(290, 0);
	advance(25);
	assert_taken_back(batch, MM_TAKEN_FOR_NODE);
}

MONITOR_TEST(a_lowered_job_within_its_request_is_left_alone_and_reads_nothing_of_the_node)
{
	struct step *batch = start_borrowing(190);

	set_node(100, 0);
	shared->logs_reads = true;
	advance(SECONDS(5));
	assert_false(was_killed(batch->cgroup));
	assert_int_equal(count_calls("open /proc/meminfo"), 0);
}

MONITOR_TEST(an_owners_page_cache_is_not_idle_memory_but_other_cache_is)
{
	struct step *batch = start_borrowing(600);
	struct cgroup *owner = add_owner(8, 3000, 500);

	set_node(2200, 2200);
	advance(SECONDS(2));
	assert_false(was_killed(batch->cgroup));
	read_files(owner, MIB(2000), MIB(1000));
	advance(SECONDS(1));
	assert_false(was_killed(owner));
	assert_int_equal(setting_of(owner->parent, "memory.reclaim"), 0);
	assert_taken_back(batch, MM_TAKEN_FOR_NODE);
}

MONITOR_TEST(a_job_without_a_limit_does_not_own_what_it_has_read_once)
{
	struct step *batch = start_borrowing(600);

	read_files(add_owner(8, 0, 500), MIB(2000), MIB(1000));
	set_node(2200, 2200);
	advance(SECONDS(2));
	assert_false(was_killed(batch->cgroup));
}

MONITOR_TEST(borrowed_page_cache_is_trimmed_and_never_throttled)
{
	struct step *batch = start_borrowing(300);

	read_files(batch->tasks[0], MIB(600), MIB(1000));
	advance(SECONDS(2));
	assert_int_equal(setting_of(batch->job, "memory.reclaim"), 0);
	set_node(700, 600);
	advance(SECONDS(2));
	assert_in_range(setting_of(batch->job, "memory.reclaim"), MIB(300), MIB(600));
	assert_false(was_killed(batch->cgroup));
	assert_limits(batch->job, MIB(1000), MIB(1000));
}

static struct cgroup *add_service(const char *path, uint64_t cache_mib, uint64_t low_mib)
{
	struct cgroup *service = create_cgroup(0, NULL, path);

	write_file(cgroup_file(service, "memory.min"), "0\n");
	write_file(cgroup_file(service, "memory.low"), "%" PRIu64 "\n", MIB(low_mib));
	read_files(service, MIB(cache_mib), MIB(2000));
	return service;
}

MONITOR_TEST(a_service_gives_up_idle_cache_once_free_memory_is_short_and_only_for_a_loan)
{
	struct step *batch = start_borrowing(300);
	const struct cgroup *service = add_service("test.slice/backup.service", 3000, 0);

	set_node(3700, 3000);
	advance(SECONDS(2));
	assert_int_equal(setting_of(service, "memory.reclaim"), 0);
	set_node(3100, 3000);
	advance(SECONDS(2));
	assert_in_range(setting_of(service, "memory.reclaim"), MIB(195), MIB(205));
	write_file(cgroup_file(service, "memory.reclaim"), "0\n");
	advance(SECONDS(10));
	assert_int_equal(setting_of(service, "memory.reclaim"), 0);
	set_need(batch->tasks[0], MIB(350));
	advance(SECONDS(2));
	assert_in_range(setting_of(service, "memory.reclaim"), MIB(95), MIB(105));
	assert_false(was_killed(batch->cgroup));
}

MONITOR_TEST(only_idle_cache_is_evicted_and_none_from_jobs_or_protected_services)
{
	const struct cgroup *spared[5];
	struct cgroup *sessions;

	start_borrowing(900);
	spared[0] = add_service("test.slice", 1000, 0);
	spared[1] = add_service("test.slice/slurmstepd.scope", 1000, 0);
	spared[2] = add_service("test.slice/database.service", 1000, 1);
	spared[3] = add_service("other.slice", 1000, 0);
	spared[4] = add_service("other.slice/n2_slurmstepd.scope", 1000, 0);
	sessions = add_service("user.slice", 300, 0);
	add_to_counter(sessions, FILE_MAPPED, MIB(200));
	advance(SECONDS(1));
	set_node(4100, 4000);
	advance(SECONDS(2));
	assert_in_range(setting_of(sessions, "memory.reclaim"), MIB(95), MIB(105));
	assert_non_null(strstr(read_file(cgroup_file(sessions, "memory.reclaim")), "swappiness=0"));
	for (size_t i = 0; i < MM_COUNT(spared); i++)
		assert_int_equal(setting_of(spared[i], "memory.reclaim"), 0);
}

MONITOR_TEST(a_protected_slice_protects_its_services)
{
	const struct cgroup *service;
	const struct cgroup *sessions;

	start_borrowing(900);
	add_service("test.slice", 1000, 1);
	service = add_service("test.slice/backup.service", 1000, 0);
	sessions = add_service("user.slice", 1000, 0);
	advance(SECONDS(1));
	set_node(4100, 4000);
	advance(SECONDS(2));
	assert_int_equal(setting_of(service, "memory.reclaim"), 0);
	assert_true(setting_of(sessions, "memory.reclaim") > 0);
}

MONITOR_TEST(the_cold_cache_of_a_job_without_a_limit_does_not_count_against_memspeclimit)
{
	struct step *batch;

	shared->slurm.jobs_max_mib = 2000;
	batch = start_borrowing(600);
	read_files(add_owner(8, 0, 500), MIB(2000), MIB(1000));
	advance(SECONDS(2));
	assert_false(was_killed(batch->cgroup));
}

MONITOR_TEST(memspeclimit_is_not_lent)
{
	struct step *batch;

	shared->slurm.jobs_max_mib = 2000;
	batch = start_borrowing(600);
	add_owner(8, 1800, 1350);
	advance(SECONDS(2));
	assert_false(was_killed(batch->cgroup));
	set_need(batch->tasks[0], MIB(700));
	advance(SECONDS(1));
	assert_int_equal(count_calls("slurmctld node n1"), 1);
	assert_taken_back(batch, MM_TAKEN_FOR_NODE);
}

MONITOR_TEST(the_borrower_with_the_least_work_is_stopped_and_no_other_while_it_dies)
{
	struct step *batch = start_borrowing(600);
	const struct cgroup *old = add_borrower(8, 300, SECONDS(900));
	const struct cgroup *young = add_borrower(9, 400, SECONDS(1));
	const struct cgroup *within = add_borrower(10, 150, 0);

	set_node(200, 0);
	advance(SECONDS(2));
	assert_true(was_killed(young));
	assert_non_null(strstr(read_file(node_path(0, "/run/mem-model/9/loan")), "taken-back 1\n"));
	assert_false(was_killed(old) || was_killed(within) || was_killed(batch->cgroup));
	/* Its memory has not come free. */
	advance(SECONDS(2));
	assert_false(was_killed(old) || was_killed(within));
	assert_taken_back(batch, MM_TAKEN_FOR_NODE);
}

MONITOR_TEST(only_one_monitor_decides_and_the_next_takes_over)
{
	struct step *batch = start_lowered();
	int fd = open(node_path(0, "/run/mem-model").text, O_RDONLY | O_CLOEXEC);

	assert_int_equal(flock(fd, LOCK_EX | LOCK_NB), 0);
	set_need(batch->tasks[0], MIB(600));
	set_node(200, 0);
	advance(SECONDS(2));
	assert_false(was_killed(batch->cgroup));
	close(fd);
	advance(300);
	assert_taken_back(batch, MM_TAKEN_FOR_NODE);
}

MONITOR_TEST(a_job_that_was_stopped_while_it_had_no_monitor_is_requeued)
{
	struct step *batch = start_borrowing(600);

	monitor_kill(0);
	append_file(node_path(0, "/run/mem-model/%d/loan", JOB_ID), "taken-back 1\nstopped 1\n");
	restart_monitor(0);
	assert_taken_back(batch, MM_TAKEN_FOR_NODE);
}

MONITOR_TEST(a_kill_by_the_node_is_memory_taken_back_even_with_oom_job)
{
	struct step *batch = start_lowered(.spec = "auto,oom=job");

	set_need(batch->tasks[0], MIB(600));
	oom_kill(batch->tasks[0], .by_node = true);
	assert_taken_back(batch, MM_TAKEN_FOR_NODE);
	assert_int_equal(count_calls("scancel*"), 0);
}

MONITOR_TEST(and_so_is_one_that_the_log_does_not_explain)
{
	struct step *batch = start_borrowing(150);

	oom_kill(batch->tasks[0], .by_node = true, .unlogged = true);
	assert_taken_back(batch, MM_TAKEN_FOR_NODE);
}

MONITOR_TEST(a_launch_waits_until_a_job_above_slurms_limit_has_been_stopped)
{
	struct step *batch = start_borrowing(600);
	struct step *step = announce_launch();

	advance(SECONDS(2));
	assert_int_equal(step->last_answer, MM_MESSAGE_HELLO);
	set_need(batch->tasks[0], 0);
	advance(10);
	assert_int_equal(step->last_answer, MM_MESSAGE_PREPARED);
	kill_slurmstepd(step);
	assert_taken_back(batch, MM_TAKEN_AT_STEP);
}

MONITOR_TEST(a_little_swap_is_no_room_for_it)
{
	struct step *batch = start_borrowing(600);

	shared->has_swap = true;
	write_file(cgroup_file(batch->job, "memory.swap.max"), "%" PRIu64 "\n", MIB(100));
	kill_slurmstepd(announce_launch());
	assert_taken_back(batch, MM_TAKEN_AT_STEP);
}

MONITOR_TEST(one_that_fits_it_apart_from_its_cache_is_not_delayed)
{
	struct step *batch = start_lowered(.allowed_percent = 150);
	struct step *step;

	set_need(batch->tasks[0], MIB(280));
	read_files(batch->tasks[0], MIB(500), MIB(1000));
	step = announce_launch();
	assert_int_equal(step->last_answer, MM_MESSAGE_PREPARED);
	finish_launch(step);
	assert_false(was_killed(batch->cgroup));
	assert_limits(batch->job, MIB(1000), MIB(1500));
}

MONITOR_TEST(a_script_that_had_finished_when_it_was_stopped_is_not_run_again)
{
	struct step *batch = start_borrowing(600);

	append_file(node_path(0, "/run/mem-model/%d/loan", JOB_ID), "taken-back 1\nstopped 1\n");
	end_step(batch, 0);
	assert_not_requeued();
	assert_int_equal(stored_job()->state, MM_JOB_COMPLETED);
}

MONITOR_TEST(but_one_that_went_on_after_the_kernel_killed_its_step_is)
{
	struct step *batch = start_lowered();

	oom_kill(start_step()->tasks[0], .by_node = true);
	end_step(batch, 0);
	assert_requeued_with(1000);
}

MONITOR_TEST(a_kill_at_the_limit_that_slurm_wrote_for_a_step_is_memory_taken_back)
{
	struct step *batch = start_borrowing(150);

	write_limits(batch->job, (struct mm_limits){ MIB(200), MIB(200) });
	oom_kill(batch->tasks[0]);
	assert_taken_back(batch, MM_TAKEN_AT_STEP);
}

MONITOR_TEST(but_a_later_kill_is_not)
{
	struct step *batch = start_borrowing(150);

	end_step(start_step(), 0);
	advance(SECONDS(1));
	kill_and_fail(batch);
	assert_requeued_with(2000);
}

MONITOR_TEST(a_launch_that_spins_on_the_limit_is_ended_the_same_way)
{
	struct step *batch = start_borrowing(600);

	add_to_counter(batch->job, OOM_EVENTS, 1000);
	advance(SECONDS(1));
	assert_false(was_killed(batch->cgroup));
	for (int i = 0; i < 2; i++) {
		add_to_counter(batch->job, OOM_EVENTS, 1000);
		settle();
	}
	assert_taken_back(batch, MM_TAKEN_AT_STEP);
}

MONITOR_TEST(shared_memory_is_never_lent)
{
	struct step *batch = start_borrowing(600);

	set_shared_memory(batch->tasks[0], MIB(190));
	advance(SECONDS(1));
	assert_false(was_killed(batch->cgroup));
	set_shared_memory(batch->tasks[0], MIB(210));
	advance(125);
	assert_taken_back(batch, MM_TAKEN_FOR_SHARED);
}

MONITOR_TEST(a_program_that_sizes_itself_runs_only_with_its_typed_limit)
{
	const struct step *batch = start_lowered(.retry_state = LOWERED ",needs-loan=1");

	assert_false(was_killed(batch->cgroup));
}

MONITOR_TEST(so_a_cap_sends_it_back_at_once)
{
	assert_taken_back(start_lowered(.retry_state = LOWERED ",needs-loan=1",
					.site = "borrow = 500%", .allowed_percent = 150),
			  MM_TAKEN_AT_START);
}

MONITOR_TEST(and_so_does_a_step_that_cannot_borrow)
{
	struct step *batch = start_lowered(.retry_state = LOWERED ",needs-loan=1");

	start_step(.cannot_borrow = true);
	advance(SECONDS(1));
	assert_taken_back(batch, MM_TAKEN_AT_START);
}

static void launch_while_limit_is_read(struct cgroup *reader, const char *program)
{
	const struct fanotify_event_metadata event = { .fd = FAN_NOFD, .pid = (pid_t)reader->pid };
	struct step *step = announce_launch();
	FILE *events = fopen(node_path(0, "/dev/fanotify").text, "a");

	run_program(reader, program);
	assert_int_equal(fwrite(&event, sizeof(event), 1, events), 1);
	fclose(events);
	finish_launch(step);
	end_step(step, 0);
}

MONITOR_TEST(and_a_program_that_reads_the_limit_while_slurm_has_lowered_it)
{
	struct step *batch;

	write_file(node_path(0, "/dev/fanotify"), "%s", "");
	batch = start_lowered(.retry_state = LOWERED ",needs-loan=1");
	launch_while_limit_is_read(create_task(batch->cgroup, 1), "slurmstepd");
	assert_false(was_killed(batch->cgroup));
	launch_while_limit_is_read(batch->tasks[0], "java");
	assert_taken_back(batch, MM_TAKEN_AT_STEP);
}

MONITOR_TEST(and_so_does_a_node_that_lends_nothing)
{
	assert_taken_back(
		start_lowered(.retry_state = LOWERED ",needs-loan=1", .site = "borrow = no"),
		MM_TAKEN_AT_START);
}

MONITOR_TEST(another_node_lends_what_the_script_has_and_takes_it_back_for_the_whole_job)
{
	struct step *batch = start_lowered(.nodes = 2, .site = LENDS "\nretry-max = 1T, main:600M");
	struct step *step;

	MM_COPY(shared->slurm.comment, LOWERED);
	give_retry_state(batch->retry_state);
	step = start_step(.node = 1);
	assert_limits(step->job, MIB(600), MIB(600));
	assert_limits(step->cgroup, MIB(600), MIB(600));
	assert_true(step->is_first_victim);
	assert_contains(read_file(node_path(1, "/run/mem-model/%d/loan", JOB_ID)),
			"began 1000000\nnodes 2\n");
	set_shared_memory(step->tasks[0], MIB(300));
	advance(SECONDS(3));
	assert_true(was_killed(step->cgroup));
	assert_int_equal(count_calls("slurmctld kill 7 script"), 1);
	begin_to_end_step(step, SIGKILL);
	end_step(batch, SIGKILL);
	assert_requeued_with(1000);
	assert_int_equal(retry_state().retries, 0);
	assert_int_equal(stored_job()->taken_back, MM_TAKEN_FOR_SHARED);
}

MONITOR_TEST(a_forged_loan_stays_within_the_sites_caps)
{
	const struct step *step;

	allocate_job(.request_bytes = MIB(200), .spec = "auto", .nodes = 2,
		     .site = LENDS "\nretry-max = 500M, big:700M",
		     .retry_state = "mem-model-auto:typed=900000,size=200,loan=900000,stops=1");
	step = start_step(.node = 1);
	assert_limits(step->job, MIB(500), MIB(500));
}

MONITOR_TEST(and_cannot_be_had_without_being_stopped_at_a_take_back)
{
	allocate_job(.request_bytes = MIB(200), .spec = "auto", .nodes = 2, .site = LENDS,
		     .retry_state = "mem-model-auto:typed=1");
	start_step(.node = 1);
	give_retry_state("mem-model-auto:typed=9000,size=200,loan=9000,stops=1");
	assert_no_loan(start_step(.node = 1, .name = "1"));
}

MONITOR_TEST(the_folder_of_a_monitor_that_died_after_its_job_is_removed_by_the_next)
{
	struct stat status;

	start_lowered();
	assert_int_equal(stat(cgroup_file(add_owner(8, 100, 10)->parent, "").text, &status), 0);
	write_file(node_path(0, "/run/mem-model/8.%ju/state", (uintmax_t)status.st_ino), "runs");
	write_file(node_path(0, "/run/mem-model/9.1/loan"), "has ended");
	write_file(node_path(0, "/run/mem-model/10.2/state"), "is being saved");
	write_file(node_path(0, "/run/mem-model/10.2/process"), "lives");
	finish_job();
	assert_string_equal(
		read_file(node_path(0, "/run/mem-model/8.%ju/state", (uintmax_t)status.st_ino)),
		"runs");
	assert_string_equal(read_file(node_path(0, "/run/mem-model/9.1/loan")), "");
	assert_string_equal(read_file(node_path(0, "/run/mem-model/10.2/state")), "is being saved");
}

MONITOR_TEST(a_job_that_its_owner_shrinks_borrows_no_more)
{
	struct step *batch = start_borrowing(50);

	resize_job(batch, MIB(100));
	advance(SECONDS(1));
	assert_limits(batch->job, MIB(100), MIB(100));
}

MONITOR_TEST(free_pages_that_the_cpus_keep_count_as_idle_memory)
{
	static const char zones[] = "Node 0, zone   Normal\n  pagesets\n"
				    "    cpu: 0\n              count:    %d\n"
				    "    cpu: 1\n              count:    %d\n";
	struct step *batch = start_borrowing(500);

	write_file(node_path(0, "/proc/zoneinfo"), zones, 150 * 256, 100 * 256);
	set_node(100, 0);
	advance(SECONDS(2));
	assert_false(was_killed(batch->cgroup));
	write_file(node_path(0, "/proc/zoneinfo"), zones, 50 * 256, 100 * 256);
	advance(SECONDS(2));
	assert_taken_back(batch, MM_TAKEN_FOR_NODE);
}

static void set_allocated(int mib)
{
	write_file(node_path(0, "/proc/vmstat"), "pgalloc_dma32 1\npgalloc_normal %d\n", mib * 256);
}

MONITOR_TEST(a_nearly_full_node_is_surveyed_as_soon_as_memory_is_allocated)
{
	struct step *batch = start_borrowing(500);

	set_node(400, 0);
	set_allocated(1000);
	advance(SECONDS(2));
	set_allocated(1050);
	advance(100);
	set_node(250, 0);
	advance(300);
	assert_false(was_killed(batch->cgroup));
	set_allocated(1200);
	advance(50);
	assert_taken_back(batch, MM_TAKEN_FOR_NODE);
}
