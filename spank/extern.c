#include "extern.h"

#include "identity.h"
#include "print.h"
#include "prolog-note.h"
#include "resolve-options.h"

#include "ipc/spawn.h"

#include <slurm/slurm.h>

static struct {
	bool is_located;
	bool sets_limits;
	struct mm_site site;
	struct mm_address address;
	struct mm_message start;
	struct mm_connection *connection;
	struct mm_spawner *spawner;
} step;

/* This step has no stderr. */
static void log_lines(const char *lines)
{
	mm_print_to_admin(MM_LOG_DEBUG, lines);
}

static void report_failure(const char *consequence, const struct mm_error *cause)
{
	struct mm_error line;

	mm_fail(&line, "%s: %s", consequence, cause->text);
	mm_print_to_admin(MM_LOG_WARNING, line.text);
}

static void unthrottle(void)
{
	if (!step.sets_limits)
		return;
	mm_cgroup_unthrottle(step.address.cgroup_paths.job);
	mm_cgroup_unthrottle_extern(step.address.cgroup_paths.job);
}

static struct mm_connection *connect_to_monitor(struct mm_error *error)
{
	return mm_connection_create(&step.address, &step.start,
				    (struct mm_connection_events){ log_lines, unthrottle }, error);
}

/* Processes that ssh starts belong to no other step, so watch the job from its start. */
static void prepare_to_watch(spank_t spank)
{
	static char option[MM_PROLOG_NOTE_SIZE];
	struct mm_error error;
	uint32_t node_index = 0;

	if (!mm_prolog_note_take(step.start.job_id, option) || step.site.is_broken ||
	    !mm_resolve_extern_options(option, &step.site, &step.start, &step.sets_limits))
		return;
	spank_get_item(spank, S_JOB_NODEID, &node_index);
	mm_identity_read(spank, SLURM_EXTERN_CONT, &step.start);
	step.start.node_index = node_index;
	step.start.task_count = 0;
	step.start.job_cgroup = step.address.cgroup_paths.job;
	step.connection = connect_to_monitor(&error);
	if (!step.connection)
		report_failure("its ssh sessions may be unmeasured", &error);
	mm_identity_watch_request(spank, step.connection);
}

void mm_extern_prepare(spank_t spank, struct mm_arguments settings)
{
	struct mm_error error;
	uint32_t job_id = 0;

	spank_get_item(spank, S_JOB_ID, &job_id);
	step.start = (struct mm_message){ .type = MM_MESSAGE_START, .job_id = job_id };
	step.address = mm_identity_address(settings);
	mm_identity_read_site(job_id, settings, &step.site);
	step.is_located = mm_address_find(job_id, &step.address, &error) == 0;
	if (!step.is_located)
		return;
	if (mm_identity_has_namespaces()) {
		step.spawner = mm_spawner_create(&step.address, &error);
		if (!step.spawner)
			report_failure("its monitor may be killed with its pid namespace", &error);
	}
	prepare_to_watch(spank);
}

void mm_extern_start(void)
{
	struct mm_error error;

	if (step.connection && mm_connection_start(step.connection, &error) != MM_MESSAGE_STARTED)
		report_failure("its ssh sessions may be unmeasured", &error);
}

/* The job's cgroup is removed with this step, so read it one last time. */
static void end_job(void)
{
	struct mm_error error;

	if (step.connection && !mm_connection_is_open(step.connection)) {
		mm_connection_destroy(step.connection);
		step.connection = NULL;
	}
	if (!step.connection && !mm_address_is_monitored(&step.address))
		return;
	if (!step.connection)
		step.connection = connect_to_monitor(&error);
	if (!step.connection ||
	    mm_connection_end(step.connection, MM_MESSAGE_JOB_END, 0, &error) < 0) {
		report_failure("the job's record may be unfinished", &error);
		mm_connect_abandon(&step.address);
	}
}

void mm_extern_finish(void)
{
	if (!step.is_located)
		return;
	end_job();
	mm_connection_destroy(step.connection);
	mm_spawner_destroy(step.spawner);
	step.is_located = false;
}
