#include "submit.h"

#include "base/text.h"
#include "base/units.h"
#include "limits/retry-state.h"
#include "options.h"
#include "print.h"
#include "step-memory.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILTER_VARIABLE "SLURM_MEM_MODEL_FILTER"

/* The job in whose environment this command was started, or 0. */
static uint64_t enclosing_job_id;
static struct mm_arguments site_settings;
static _Atomic bool has_step;
static int filter_fd = -1;

/* Before cli_filter runs: name the file in SLURM_MEM_MODEL_FILTER. */
static void open_filter_file(void)
{
	char path[48];

	unsetenv(FILTER_VARIABLE);
	filter_fd = memfd_create("mem-model-filter", MFD_CLOEXEC);
	MM_FORMAT(path, "/proc/self/fd/%d", filter_fd);
	if (filter_fd >= 0)
		setenv(FILTER_VARIABLE, path, 1);
}

/* After it: put the retry state, if there is one, in the job's environment. */
static void export_retry_state(void)
{
	char text[MM_RETRY_STATE_SIZE] = "";
	struct mm_retry_state retry_state;

	unsetenv(FILTER_VARIABLE);
	if (filter_fd < 0)
		return;
	if (pread(filter_fd, text, sizeof(text) - 1, 0) > 0 &&
	    mm_retry_state_parse(mm_trim(text), &retry_state))
		setenv(MM_RETRY_STATE_VARIABLE, mm_retry_state_format(&retry_state).text, 1);
	close(filter_fd);
	filter_fd = -1;
}

static bool read_number(const char *variable, uint64_t *number)
{
	const char *text = getenv(variable);

	return text && mm_parse_number(text, number);
}

static bool is_below_typed(void)
{
	const char *text = getenv(MM_RETRY_STATE_VARIABLE);
	struct mm_retry_state retry_state;
	uint64_t mib;

	return text && mm_retry_state_parse(text, &retry_state) &&
	       retry_state.size_bytes < retry_state.typed_bytes &&
	       (read_number("SLURM_MEM_PER_CPU", &mib) ||
		read_number("SLURM_MEM_PER_NODE", &mib)) &&
	       mib == retry_state.size_bytes / MM_MIB;
}

/*
 * Slurm refuses a step whose own --mem is above the job's. No node sees such a step, and the script
 * may go on without it and exit with 0. So if `auto` has lowered the job, kill its script, to have
 * it rerun with its typed request. This runs at exit, since srun skips SPANK's exit hook if it
 * created no step.
 */
static void stop_job_if_step_refused(void)
{
	uint64_t pid;

	if (has_step)
		return;
	/* In a container, or on another host, that number is not the script's. */
	if (!is_below_typed() || !read_number("SLURM_TASK_PID", &pid) || pid < 2 ||
	    pid > INT32_MAX || getsid((pid_t)pid) != getsid(0))
		return;
	mm_print_to_user("this step may need more memory than auto gave the job; stopping the job, "
			 "to rerun it with the request that you typed\n");
	kill((pid_t)pid, SIGKILL);
}

/* Check at submission, so that the job does not queue only to be refused. The node rechecks. */
static int check_rules(const char *value, struct mm_error *error)
{
	struct mm_site site;
	struct mm_spec spec;

	mm_site_read(MM_SITE_PATH, site_settings, &site, error);
	/* A step may use `observe` or `off`; the job's limits still apply. */
	if (enclosing_job_id && spank_context() == S_CTX_LOCAL)
		site.rules.models |= 1U << MM_MODEL_OFF | 1U << MM_MODEL_OBSERVE;
	return mm_spec_parse(value, &spec, error) < 0 ? -1 :
							mm_rules_check(&site.rules, &spec, error);
}

static bool is_command(const char *name)
{
	return strcmp(program_invocation_short_name, name) == 0;
}

void mm_submit_begin(struct mm_arguments settings)
{
	const char *id = getenv("SLURM_JOB_ID");

	site_settings = settings;
	mm_options_check_model_with(check_rules);
	if (!id)
		id = getenv("SLURM_JOBID");
	if (id)
		mm_parse_number(id, &enclosing_job_id);
	unsetenv(MM_SCRIPT_VARIABLE);
	unsetenv(MM_STEP_MEMORY_VARIABLE);
	if (!id || spank_context() == S_CTX_ALLOCATOR) {
		unsetenv(MM_RETRY_STATE_VARIABLE);
		unsetenv(MM_SCRIPT_COPY_VARIABLE);
	}
	if (is_command("sbatch") && getenv("SLURM_OPEN_MODE"))
		setenv(MM_OLD_MODE_VARIABLE, "1", 1);
	if (is_command("sbatch"))
		open_filter_file();
	/* An option inherited from the enclosing job would override a new job's #SBATCH line. */
	for (size_t i = 0; i < MM_OPTION_COUNT; i++) {
		unsetenv(mm_options[i].slurm_variable);
		if (id || getenv(MM_FINAL_STEP_VARIABLE))
			unsetenv(mm_options[i].inherited_variable);
	}
}

/* Export this command's options as the job's. If `final_step` is NULL, only clear them. */
static void export_as_job_options(const char *final_step)
{
	unsetenv(MM_FINAL_STEP_VARIABLE);
	/* Set even without an option: the nodes may have a default that this host lacks. */
	if (final_step)
		setenv(MM_FINAL_STEP_VARIABLE, final_step, 1);
	for (enum mm_option i = 0; i < MM_OPTION_COUNT; i++) {
		unsetenv(mm_options[i].job_variable);
		if (final_step && mm_option_given(i))
			setenv(mm_options[i].job_variable, mm_option_given(i), 1);
	}
}

/*
 * SPANK shows a plugin none of srun's own options. Returns how many arguments follow the first
 * that looks like --jobid, or -1 if none does.
 */
static int arguments_after_jobid(void)
{
	FILE *arguments = fopen("/proc/self/cmdline", "re");
	char *argument = NULL;
	size_t size = 0;
	int count = -1;

	if (!arguments)
		return -1;
	while (getdelim(&argument, &size, '\0', arguments) > 0)
		if (count >= 0 || mm_skip_prefix(argument, "--jobi"))
			count++;
	free(argument);
	fclose(arguments);
	return count;
}

/* sbatch has just parsed its command line, so optind is at the script, if there is one. */
static void export_script(void)
{
	FILE *arguments = fopen("/proc/self/cmdline", "re");
	char *argument = NULL;
	struct stat status;
	size_t size = 0;
	int index = 0;

	if (!arguments)
		return;
	while (index <= optind && getdelim(&argument, &size, '\0', arguments) > 0)
		index++;
	if (argument && index > optind && stat(argument, &status) == 0 && S_ISREG(status.st_mode))
		setenv(MM_SCRIPT_VARIABLE, argument, 0);
	free(argument);
	fclose(arguments);
}

void mm_submit_options_read(void)
{
	if (is_command("sbatch")) {
		export_script();
		export_retry_state();
	} else if (is_command("srun") && enclosing_job_id) {
		if (mm_step_memory_export() && arguments_after_jobid() < 0)
			atexit(stop_job_if_step_refused);
	}
	/* A batch step, or salloc's interactive step, later marks itself as the final step. */
	if (spank_context() == S_CTX_ALLOCATOR)
		export_as_job_options(MM_FINAL_STEP_NONE);
	else if (!enclosing_job_id && arguments_after_jobid() < 0)
		export_as_job_options(MM_FINAL_STEP_THIS);
}

/* Changes the environment only with --jobid: a heterogeneous srun calls it from several threads. */
void mm_submit_step(spank_t spank)
{
	int after_jobid = arguments_after_jobid();
	uint32_t job_id = 0;
	int command_length = 0;
	char **command;

	has_step = true;
	spank_get_item(spank, S_JOB_ID, &job_id);
	spank_get_item(spank, S_JOB_ARGV, &command_length, &command);
	if (after_jobid < 0 || job_id == enclosing_job_id)
		return;
	/* --jobid is either srun's own option or an argument of the user's command. */
	if (after_jobid >= command_length)
		export_as_job_options(NULL);
	else if (!enclosing_job_id)
		export_as_job_options(MM_FINAL_STEP_THIS);
}
