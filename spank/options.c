#include "options.h"

#include "print.h"

#include "base/path.h"
#include "limits/spec.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int (*further_check)(const char *value, struct mm_error *error);

void mm_options_check_model_with(int (*check)(const char *value, struct mm_error *error))
{
	further_check = check;
}

static int check_model(const char *value, struct mm_error *error)
{
	struct mm_spec spec;

	if (mm_spec_parse(value, &spec, error) < 0)
		return -1;
	return further_check ? further_check(value, error) : 0;
}

static int check_report(const char *value, struct mm_error *error)
{
	enum mm_report_level level;

	return mm_report_level_parse(value, &level, error);
}

#define SLURM_VARIABLES(name) \
	"_SLURM_SPANK_OPTION_mem_model_" name, "SLURM_SPANK__SLURM_SPANK_OPTION_mem_model_" name

const struct mm_option_info mm_options[MM_OPTION_COUNT] = {
	[MM_OPTION_MODEL] = { "mem-model", "MODEL[,KEY=VALUE...]",
			      "Report the job's true memory peak. MODEL is shared (limit all its "
			      "processes on a node as one pool), per-task (and give each task an "
			      "even share), auto (shared, and rerun with more memory if it runs "
			      "out), observe (change no limit) or off. The keys are "
			      "max=SIZE (the hard limit), high=SIZE (trim page cache above it), "
			      "task-max=SIZE (each task's limit), warn=SIZE|off (90% of max by "
			      "default), signal=[B:]NAME (sent at the warning), "
			      "oom=process|task|job (what an OOM kill ends), retry=N (how often "
			      "to rerun with more memory), retry-max=SIZE (the most for a rerun), "
			      "lower=yes (auto may give it less than you ask, and stop and rerun "
			      "it if that is too little) and history=LABEL (which runs are "
			      "advised together). "
			      "SIZE is " MM_SIZE_FORMS ".",
			      check_model, "SLURM_MEM_MODEL", SLURM_VARIABLES("mem_model") },
	[MM_OPTION_REPORT] = { "mem-model-report", "LEVEL",
			       "What to print at the end: summary (the default), full (with a "
			       "timeline, steps and tasks) or none.",
			       check_report, "SLURM_MEM_MODEL_REPORT",
			       SLURM_VARIABLES("mem_model_report") },
	[MM_OPTION_OUTPUT] = { "mem-model-output", "FILE",
			       "Write the job's memory record to FILE, as JSON; %j is the job id.",
			       mm_filename_check, "SLURM_MEM_MODEL_OUTPUT",
			       SLURM_VARIABLES("mem_model_output") },
};

static char *given[MM_OPTION_COUNT];

int mm_option_check(enum mm_option option, const char *value, struct mm_error *error)
{
	struct mm_error cause;

	if (mm_options[option].check(value, &cause) == 0)
		return 0;
	return mm_fail(error, "--%s: %s", mm_options[option].name, cause.text);
}

/* scrontab accepts a plugin's options, and then drops them. */
static int check_command(enum mm_option option, struct mm_error *error)
{
	const char *name = mm_options[option].name;

	if (strcmp(program_invocation_short_name, "scrontab") != 0)
		return 0;
	return mm_fail(error,
		       "scrontab cannot pass --%s to a job; make the entry's command "
		       "'sbatch --%s=... SCRIPT', and move --mem, --time and the job's other "
		       "options there from #SCRON",
		       name, name);
}

static int option_callback(int option, const char *value, int on_node)
{
	struct mm_error error;

	if (!value)
		value = "";
	if (!on_node && (check_command((enum mm_option)option, &error) < 0 ||
			 mm_option_check((enum mm_option)option, value, &error) < 0)) {
		mm_print_to_user(error.text);
		return -1;
	}
	free(given[option]);
	given[option] = strdup(value);
	return given[option] ? 0 : -1;
}

void mm_options_register(spank_t spank)
{
	for (int i = 0; i < MM_OPTION_COUNT; i++) {
		struct spank_option option = { .name = (char *)mm_options[i].name,
					       .arginfo = (char *)mm_options[i].argument,
					       .usage = (char *)mm_options[i].help,
					       .has_arg = 1,
					       .val = i,
					       .cb = option_callback };

		spank_option_register(spank, &option);
	}
}

const char *mm_option_given(enum mm_option option)
{
	return given[option];
}
