/* The three options, and the environment variables that carry them. */
#ifndef MM_SPANK_OPTIONS_H
#define MM_SPANK_OPTIONS_H

#include "base/log.h"

#include <slurm/spank.h>

enum mm_option { MM_OPTION_MODEL, MM_OPTION_REPORT, MM_OPTION_OUTPUT, MM_OPTION_COUNT };

struct mm_option_info {
	const char *name;
	const char *argument;
	const char *help;
	int (*check)(const char *value, struct mm_error *error);
	/* Carries the job's option. Slurm's own variable does not tell a job's from a step's. */
	const char *job_variable;
	/* Slurm's own variable, and its copy prefixed "SLURM_SPANK_", which jobs inherit. */
	const char *slurm_variable;
	const char *inherited_variable;
};

extern const struct mm_option_info mm_options[MM_OPTION_COUNT];

/*
 * Says which step is the job's final step. Its value is one of the two words below, or a job id,
 * meaning that job's script or shell. Running jobs carry it, so it keeps the name CLOSER.
 */
#define MM_FINAL_STEP_VARIABLE "SLURM_MEM_MODEL_CLOSER"
#define MM_FINAL_STEP_THIS "step"
#define MM_FINAL_STEP_NONE "none"

/* The script as it was typed after sbatch. On a node, only slurmctld could tell it otherwise. */
#define MM_SCRIPT_VARIABLE "SLURM_MEM_MODEL_SCRIPT"

/* The job's retry state: from the filter, and then as the monitor has it. */
#define MM_RETRY_STATE_VARIABLE "SLURM_MEM_MODEL_NOTE"
/* Slurm's copy of the script, on the job's first node. */
#define MM_SCRIPT_COPY_VARIABLE "SLURM_MEM_MODEL_SCRIPT_COPY"
/* An enum mm_step_memory, if srun has a memory option of its own. */
#define MM_STEP_MEMORY_VARIABLE "SLURM_MEM_MODEL_STEP_MEMORY"
/* Set if SLURM_OPEN_MODE may be left from the job that submitted this one. */
#define MM_OLD_MODE_VARIABLE "SLURM_MEM_MODEL_OLD_OPEN_MODE"

void mm_options_register(spank_t spank);

/* A further check of --mem-model, for the commands that submit. */
void mm_options_check_model_with(int (*check)(const char *value, struct mm_error *error));

/* What Slurm passed to this process, or NULL. On a node it has not been checked. */
const char *mm_option_given(enum mm_option option);

/* The error names the option. */
int mm_option_check(enum mm_option option, const char *value, struct mm_error *error);

#endif
