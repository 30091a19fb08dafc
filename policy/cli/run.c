/* `mem-model run` does the work of slurmstepd and the plugin, and uses the same monitor. */
#include "base/path.h"
#include "base/text.h"
#include "cgroup/subtree.h"
#include "cli/complain.h"
#include "cli/run-setup.h"
#include "cli/verbs.h"
#include "ipc/connection.h"
#include "ipc/profiler.h"

#include <getopt.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define STEP "command"
/* Reserved for this process and the monitor, which also count towards an outer limit. */
#define OWN_BYTES (8 * MM_MIB)

static const char help[] =
	"usage: " MM_RUN_USAGE "\n\n"
	"Runs the command with the limits, warnings and summary of a job, without Slurm.\n"
	"Exits as the command does; 128+N for a signal.\n\n"
	"  --mem=SIZE                 the request: 4096 (MiB), 512M, 4G; by default, none\n"
	"  --mem-model=MODEL[,KEY=VALUE...]\n"
	"                             as for sbatch; shared by default\n"
	"  --mem-model-report=LEVEL   summary, full or none\n"
	"  --mem-model-output=FILE    write the record there, as JSON\n"
	"  --best-effort              if no cgroup can be made, warn and run the command anyway\n";

enum { MEM = 256, MODEL, REPORT, OUTPUT, BEST_EFFORT };

struct run {
	struct mm_message start;
	struct mm_spec spec;
	bool best_effort;
	char **command;
};

static struct mm_address address;
/* A command that never ran gets no summary. The connection's thread reads this. */
static atomic_bool is_silent;

static void print_lines(const char *lines)
{
	while (*lines && !is_silent) {
		size_t length = strcspn(lines, "\n");

		mm_line(stderr, "mem-model: %.*s", (int)length, lines);
		lines += length + (lines[length] == '\n');
	}
}

static void unthrottle(void)
{
	mm_cgroup_unthrottle(address.cgroup_paths.job);
}

/* As in Slurm, --mem=0 means all memory. */
static int parse_request(char *text, uint64_t *bytes, struct mm_error *error)
{
	struct mm_size size;

	if (mm_size_parse(mm_trim(text), &size, error) < 0 || size.kind != MM_SIZE_BYTES)
		return mm_fail(error, "'%.64s' is not a size; write 4096 (MiB), 512M, 4G or 1.5GiB",
			       text);
	*bytes = size.amount > 0 ? size.amount : MM_UNKNOWN;
	return 0;
}

static int parse_option(int option, char *value, struct run *run, struct mm_error *error)
{
	enum mm_report_level level = MM_REPORT_SUMMARY;
	int result;

	switch (option) {
	case MEM:
		return parse_request(value, &run->start.job_request_bytes, error);
	case MODEL:
		run->start.job_spec = value;
		return mm_spec_parse(value, &run->spec, error);
	case REPORT:
		result = mm_report_level_parse(value, &level, error);
		run->start.report_level = level;
		return result;
	case OUTPUT:
		run->start.job_output = value;
		return mm_filename_check(value, error);
	default:
		run->best_effort = true;
		return 0;
	}
}

static void apply_outer_limit(struct mm_message *start)
{
	uint64_t outer_bytes = mm_ancestor_limits_of(address.base, NULL).max_bytes;

	if (outer_bytes == MM_UNLIMITED)
		return;
	start->outer_max_bytes = outer_bytes - mm_min(OWN_BYTES, outer_bytes / 2);
	if (mm_known_or(start->job_request_bytes, 0) > outer_bytes)
		mm_complain(0,
			    "--mem=%s is above the limit of %s that it was started under; that "
			    "limit holds",
			    mm_size_option(start->job_request_bytes).text,
			    mm_size_human(outer_bytes).text);
}

static void describe_job(struct run *run)
{
	static struct utsname host;
	struct mm_message *start = &run->start;

	uname(&host);
	start->type = MM_MESSAGE_START;
	start->is_standalone = true;
	start->role = MM_ROLE_FINAL;
	start->job_id = (uint64_t)getpid();
	start->uid = geteuid();
	start->gid = getegid();
	start->node = host.nodename;
	start->text = basename(run->command[0]);
	start->step = STEP;
	start->node_count = start->task_count = 1;
	start->step_request_bytes = start->job_request_bytes;
	start->job_cgroup = address.cgroup_paths.job;
	start->cgroup = address.cgroup_paths.step;
	start->origin = address.cgroup_paths.system;
	apply_outer_limit(start);
}

static int report_unable(const struct run *run, const struct mm_error *error)
{
	return mm_complain(EXIT_FAILURE, "%s: %s",
			   run->best_effort ? "running unmeasured, with no limit of its own" :
					      "not started",
			   error->text);
}

static int supervise(struct run *run, struct mm_child *child)
{
	enum mm_message_type verdict = MM_MESSAGE_UNABLE;
	struct mm_error error;
	struct mm_connection *connection = mm_connection_create(
		&address, &run->start, (struct mm_connection_events){ print_lines, unthrottle },
		&error);
	int status = MM_EXIT_USAGE;

	if (connection)
		verdict = mm_connection_start(connection, &error);
	if (verdict == MM_MESSAGE_STARTED &&
	    mm_connection_add_task(connection, 0, child->pid, &error) < 0)
		verdict = MM_MESSAGE_UNABLE;
	if (verdict == MM_MESSAGE_UNABLE)
		status = report_unable(run, &error);
	else if (verdict == MM_MESSAGE_REFUSED)
		mm_complain(status, "not started: %s", error.text);
	if (verdict == MM_MESSAGE_STARTED || (verdict == MM_MESSAGE_UNABLE && run->best_effort))
		status = mm_child_run(child);
	else
		mm_child_discard(child);
	is_silent = child->exec_failed;
	if (verdict == MM_MESSAGE_STARTED &&
	    mm_connection_end(connection, MM_MESSAGE_END, child->wait_status, &error) < 0)
		mm_complain(status, "no report: %s", error.text);
	mm_connection_destroy(connection);
	return status;
}

static int run_command(struct run *run)
{
	struct mm_child child;
	struct mm_error error;
	int status;

	if (run->spec.model == MM_MODEL_OFF)
		mm_child_execute(run->command);
	/* If SIGCHLD stayed ignored, the command's exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	if (mm_run_cgroup_enter(STEP, &address, &error) < 0) {
		status = report_unable(run, &error);
		if (run->best_effort)
			mm_child_execute(run->command);
		return status;
	}
	describe_job(run);
	if (run->spec.profiles_heap)
		mm_preload(&mm_own_environment, MM_HEAP_LIBRARY_PATH, address.folder);
	if (mm_child_fork(&child, run->command) < 0)
		status = mm_complain(EXIT_FAILURE, "not started: cannot fork: %m");
	else
		status = supervise(run, &child);
	mm_run_cgroup_leave(&address);
	return status;
}

int mm_verb_run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "mem", required_argument, NULL, MEM },
		{ "mem-model", required_argument, NULL, MODEL },
		{ "mem-model-report", required_argument, NULL, REPORT },
		{ "mem-model-output", required_argument, NULL, OUTPUT },
		{ "best-effort", no_argument, NULL, BEST_EFFORT },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct run run = { .start = { .job_spec = "shared", .job_request_bytes = MM_UNKNOWN } };
	struct mm_slurm_install slurm;
	struct mm_slurm_conf conf;
	struct mm_site site;
	struct mm_error error;
	int option;
	int index = 0;

	mm_read_settings(&slurm, &conf, &site);
	address.settings = site.arguments;
	run.start.report_level =
		site.report_level == MM_REPORT_FULL ? MM_REPORT_FULL : MM_REPORT_SUMMARY;
	while ((option = getopt_long(argc, argv, "+:h", options, &index)) != -1) {
		if (option == 'h')
			return fputs(help, stdout) < 0;
		if (option < MEM)
			return mm_complain_of_option(option, argv);
		if (parse_option(option, optarg, &run, &error) < 0)
			return mm_complain(MM_EXIT_USAGE, "--%s: %s", options[index].name,
					   error.text);
	}
	if (optind == argc)
		return mm_complain(MM_EXIT_USAGE, "no command; write " MM_RUN_USAGE);
	run.command = argv + optind;
	return run_command(&run);
}
