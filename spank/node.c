#include "node.h"

#include "environment.h"
#include "identity.h"
#include "options.h"
#include "print.h"
#include "rerun.h"
#include "resolve-options.h"
#include "step-memory.h"

#include "ipc/connection.h"
#include "ipc/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * Under UnkillableStepTimeout, after which Slurm would drain the node. At a step's end, the wait
 * for the monitor may have taken two thirds of that.
 */
#define RESTORE_AT_START_MS 30000
#define RESTORE_AT_END_MS 15000

/* One slurmstepd runs one step. */
static struct {
	enum { INACTIVE, MONITORED, REFUSED, UNABLE, REQUEUED } state;
	struct mm_error reason;
	struct mm_site site;
	struct mm_resolved_options resolved;
	struct mm_address address;
	char origin[MM_CGROUP_PATH_SIZE];
	struct mm_message start;
	struct mm_connection *connection;
	struct mm_free_memory *free_memory;
	struct mm_start_reply start_reply;
	bool is_start_postponed;
	uint64_t exited_tasks;
	int wait_status; /* of the first task that failed */
} step;

static bool stops_at_kill(void)
{
	const char *text =
		*step.start_reply.retry_state ? step.start_reply.retry_state : step.start.note;
	struct mm_retry_state retry_state;

	return text && mm_retry_state_parse(text, &retry_state) && retry_state.stops_at_kill;
}

/* Whether the job has a loan, or will have on this node too. */
static bool expects_loan(void)
{
	struct mm_retry_state retry_state;

	return mm_address_has_loan(&step.address) ||
	       (mm_retry_state_parse(step.start.note, &retry_state) && retry_state.loan_bytes > 0);
}

static bool may_borrow(void)
{
	return step.start.expects_loan || step.start_reply.may_borrow;
}

/*
 * Without a monitor, a job would stay throttled at memory.high, or be stopped and never rerun. One
 * that borrows may be killed for another's sake, so it still dies whole, and we requeue it.
 */
static void undo_settings(void)
{
	if (*step.address.folder && stops_at_kill() && !may_borrow())
		mm_cgroup_ungroup(step.address.cgroup_paths.step);
	if (!*step.address.folder || !step.resolved.sets_limits)
		return;
	mm_cgroup_unthrottle(step.address.cgroup_paths.job);
	mm_cgroup_unthrottle_extern(step.address.cgroup_paths.job);
	mm_cgroup_unthrottle(step.address.cgroup_paths.step);
}

static void print_for_monitor(const char *lines)
{
	mm_print_await_memory(step.free_memory);
	mm_print_to_user(lines);
}

static void connect_to_monitor(void)
{
	/* In a tree of our own, slurmstepd is outside the job's cgroup. */
	if (!*step.address.base)
		step.free_memory =
			mm_free_memory_create(MM_CGROUP_MOUNT, step.address.cgroup_paths.job);
	step.connection = mm_connection_create(
		&step.address, &step.start,
		(struct mm_connection_events){ print_for_monitor, undo_settings }, &step.reason);
}

static int locate(void)
{
	if (mm_address_find(step.start.job_id, &step.address, &step.reason) == 0)
		return 0;
	if (!mm_identity_has_no_cgroups() ||
	    mm_cgroup_of_process(getpid(), step.origin, &step.reason) < 0)
		return -1;
	mm_address_choose(step.start.job_id, step.start.node, step.start.step, &step.address);
	step.start.origin = step.origin;
	return 0;
}

/* Such a job opted out, or started before the site had a default. A limit now might kill it. */
static bool joins_unmonitored_job(uint32_t step_id)
{
	return step_id != SLURM_BATCH_SCRIPT && step_id != SLURM_INTERACTIVE_STEP &&
	       !mm_address_is_monitored(&step.address) &&
	       (mm_cgroup_has_step(step.address.cgroup_paths.job, "batch") ||
		mm_cgroup_has_step(step.address.cgroup_paths.job, "interactive"));
}

void mm_node_prepare(spank_t spank, struct mm_arguments settings)
{
	uint32_t job_id = 0;
	uint32_t step_id = 0;
	uint32_t node_index = 0;
	bool located;

	spank_get_item(spank, S_JOB_ID, &job_id);
	spank_get_item(spank, S_JOB_STEPID, &step_id);
	spank_get_item(spank, S_JOB_NODEID, &node_index);
	step.start = (struct mm_message){ .type = MM_MESSAGE_START,
					  .job_id = job_id,
					  .can_borrow = true,
					  .node_index = node_index };
	step.address = mm_identity_address(settings);
	mm_identity_read_site(job_id, settings, &step.site);
	mm_identity_read(spank, step_id, &step.start);
	located = locate() == 0;
	if (located && *step.site.default_spec && joins_unmonitored_job(step_id)) {
		mm_log(MM_LOG_DEBUG, "step %s gets no default, since its job runs without one",
		       step.start.step);
		*step.site.default_spec = '\0';
	}
	if (mm_resolve_options(spank, step_id, &step.site, &step.resolved, &step.start,
			       &step.reason) < 0) {
		step.state = REFUSED;
		return;
	}
	/*
	 * Slurm rewrites the job's limits for every step, even one from `srun --jobid`. So connect
	 * for any step of a monitored job.
	 */
	if (!step.resolved.asked && !(located && mm_address_is_monitored(&step.address)))
		return;
	mm_environment_read_hints(spank, step_id, &step.start);
	if (step_id == SLURM_BATCH_SCRIPT)
		mm_step_memory_name_script(spank);
	step.start.job_cgroup = step.address.cgroup_paths.job;
	step.start.cgroup = step.address.cgroup_paths.step;
	step.start.describes_job = mm_environment_has_facts(spank, &step.start);
	step.address.is_in_pid_namespace =
		located && mm_identity_has_namespaces() && mm_spawner_is_outside(&step.address);
	step.start.expects_loan = located && step_id != SLURM_BATCH_SCRIPT && expects_loan();
	if (located)
		connect_to_monitor();
	if (step.connection && step_id == SLURM_BATCH_SCRIPT)
		mm_rerun_prepare_streams(spank, &step.start, step.connection);
	else if (step.connection && mm_address_has_loan(&step.address))
		mm_connection_prepare(step.connection);
	mm_identity_watch_request(spank, step.connection);
	step.state = step.connection ? MONITORED : UNABLE;
}

/* Only a step's first two nodes print the failure. */
static void report_failure(const char *consequence)
{
	struct mm_error line;

	mm_fail(&line, "%s on %s: %s", consequence, step.start.node, step.reason.text);
	mm_print_to_admin(MM_LOG_WARNING, line.text);
	if (step.resolved.asked && step.start.node_index < 2)
		mm_print_to_user(line.text);
}

static void report_refusal(bool prints)
{
	struct mm_error line;

	mm_log(MM_LOG_INFO, "refused step %s: %s", step.start.step, step.reason.text);
	mm_fail(&line, "not started: %s", step.reason.text);
	if (prints)
		mm_print_to_user(line.text);
}

static void go_unmeasured(void)
{
	step.state = mm_rerun_restore_request(&step.start, &step.site, RESTORE_AT_START_MS) ?
			     REQUEUED :
			     UNABLE;
	report_failure(
		step.state == REQUEUED ?
			"requeued with the request that you typed, as it cannot be measured" :
			"running unmeasured, under Slurm's own limits,");
}

void mm_node_start(spank_t spank)
{
	if (step.resolved.may_not_opt_out && step.start.is_lead) {
		mm_log(MM_LOG_INFO, "it gets the default, since the site does not allow 'off'");
		mm_print_to_user("this node does not allow 'off'; the site's default applies");
	}
	if (step.state == MONITORED) {
		enum mm_message_type verdict = mm_connection_start(step.connection, &step.reason);

		step.is_start_postponed = verdict == MM_MESSAGE_START;
		if (verdict != MM_MESSAGE_STARTED && !step.is_start_postponed)
			step.state = verdict == MM_MESSAGE_REFUSED ? REFUSED : UNABLE;
		if (verdict == MM_MESSAGE_STARTED) {
			step.start_reply = *mm_connection_start_reply(step.connection);
			if (*step.start_reply.retry_state)
				spank_setenv(spank, MM_RETRY_STATE_VARIABLE,
					     step.start_reply.retry_state, 1);
		}
	}
	if (step.state == REFUSED)
		report_refusal(true);
	else if (step.state == UNABLE)
		go_unmeasured();
	mm_environment_preload(spank, step.state == MONITORED && step.resolved.profiles ?
					      step.address.folder :
					      NULL);
}

/* The tasks have not run yet, but it is too late to tell them of a refusal. */
static bool finishes_start(void)
{
	return !step.is_start_postponed ||
	       mm_connection_start(step.connection, &step.reason) == MM_MESSAGE_STARTED;
}

void mm_node_task_forked(spank_t spank)
{
	uint32_t rank = 0;
	pid_t pid = 0;

	spank_get_item(spank, S_TASK_GLOBAL_ID, &rank);
	spank_get_item(spank, S_TASK_PID, &pid);
	if (step.state == MONITORED &&
	    (!finishes_start() ||
	     mm_connection_add_task(step.connection, rank, pid, &step.reason) < 0))
		go_unmeasured();
	/* Here and not in mm_node_start, which runs as the user. */
	if (step.state == UNABLE)
		undo_settings();
}

/* Checked in task_init, because the task is not in its cgroup before then. */
static bool lacks_own_cgroup(spank_t spank)
{
	char cgroup[MM_CGROUP_PATH_SIZE];
	uint32_t rank = 0;

	if (!step.resolved.needs_task_cgroups || step.start.task_count == 1 || *step.address.base ||
	    mm_cgroup_of_process(getpid(), cgroup, MM_LOG_ONLY) < 0 ||
	    mm_cgroup_is_one_task(cgroup))
		return false;
	spank_get_item(spank, S_TASK_ID, &rank);
	mm_fail(&step.reason,
		"%s needs a cgroup for each task, and Slurm makes none here; "
		"do without it, or ask the admin for JobAcctGatherType=jobacct_gather/cgroup",
		step.resolved.needs_task_cgroups);
	if (rank == 0)
		report_refusal(step.start.node_index < 2);
	return true;
}

/* Set by root, the score is inherited and cannot be lowered again. */
void mm_node_init_task_as_root(void)
{
	static const char first_victim[] = "1000";
	int fd;

	if (!may_borrow())
		return;
	fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	if (fd < 0 || write(fd, first_victim, strlen(first_victim)) < 0)
		mm_log(MM_LOG_WARNING,
		       "if the node runs out, the kernel may kill another job before "
		       "this one: cannot set oom_score_adj: %m");
	if (fd >= 0)
		close(fd);
}

int mm_node_init_task(spank_t spank)
{
	uint32_t local_rank = 0;

	if (step.state == REFUSED || step.state == REQUEUED ||
	    (step.state == MONITORED && lacks_own_cgroup(spank)))
		return -1;
	spank_get_item(spank, S_TASK_ID, &local_rank);
	if (step.state == MONITORED && local_rank == 0) {
		struct mm_message facts = mm_environment_read_facts(spank, &step.start);

		if (strcmp(step.start.step, "batch") == 0) {
			mm_rerun_truncate_streams(facts.restart_count);
			mm_rerun_read_streams(spank, &facts);
			mm_rerun_print_start(&step.start_reply, &facts);
		}
		mm_connection_send_from_task(step.connection, &facts);
	}
	return 0;
}

/* The kernel and the monitors stop a lowered job with SIGKILL, and now none will requeue it. */
static bool is_requeued_after_kill(void)
{
	return WIFSIGNALED(step.wait_status) && WTERMSIG(step.wait_status) == SIGKILL &&
	       mm_rerun_restore_request(&step.start, &step.site, RESTORE_AT_END_MS);
}

void mm_node_task_exited(spank_t spank)
{
	int status = 0;

	if (step.state != MONITORED)
		return;
	spank_get_item(spank, S_TASK_EXIT_STATUS, &status);
	if (step.wait_status == 0)
		step.wait_status = status;
	/* Report now: by the exit hook, an srun step has lost its stderr. */
	if (++step.exited_tasks < step.start.task_count ||
	    mm_connection_end(step.connection, MM_MESSAGE_END, step.wait_status, &step.reason) == 0)
		return;
	report_failure(is_requeued_after_kill() ?
			       "requeued with the request that you typed, after a kill" :
			       "no report");
}

void mm_node_finish(void)
{
	mm_connection_destroy(step.connection);
	step.connection = NULL;
	mm_free_memory_destroy(step.free_memory);
	step.free_memory = NULL;
}
