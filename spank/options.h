/* The three options, and the environment variables that carry them. */
#ifndef MM_SPANK_OPTIONS_H
#define MM_SPANK_OPTIONS_H

#include "core/error.h"

#include <slurm/spank.h>

enum mm_option { MM_OPTION_MODEL, MM_OPTION_REPORT, MM_OPTION_OUTPUT, MM_OPTION_COUNT };

struct mm_option_info {
	const char *name;
	const char *argument;
	const char *help;
	int (*check)(const char *value, struct mm_error *error);
	/* Slurm hands a job's option and a step's to a node alike, so the job's travels here too.
	 */
	const char *job_variable;
	/* Slurm's own carrier. Its copy after "SLURM_SPANK_" is the one that jobs inherit. */
	const char *slurm_variable;
	const char *inherited_variable;
};

extern const struct mm_option_info mm_options[MM_OPTION_COUNT];

/* Which step's end is the job's end: one of the two words below, or the id of the job whose script
 * or shell it is. */
#define MM_FINAL_STEP_VARIABLE "SLURM_MEM_MODEL_CLOSER"
#define MM_FINAL_STEP_THIS "step"
#define MM_FINAL_STEP_NONE "none"

void mm_options_register(spank_t spank);

/* A further check of --mem-model, for the commands that submit. */
void mm_options_check_model_with(int (*check)(const char *value, struct mm_error *error));

/* What Slurm passed to this process, or NULL. On a node it has not been checked. */
const char *mm_option_given(enum mm_option option);

/* The error names the option. */
int mm_option_check(enum mm_option option, const char *value, struct mm_error *error);

#endif
