/* Whether the --mem that srun was given follows the job's request. Only the script shows that. */
#ifndef MM_CORE_STEP_MEMORY_H
#define MM_CORE_STEP_MEMORY_H

/* srun passes these numbers to the nodes, so they never change. */
enum mm_step_memory {
	MM_STEP_MEMORY_NONE = 0,
	MM_STEP_MEMORY_FIXED = 1,
	MM_STEP_MEMORY_FOLLOWS = 2, /* it is computed from SLURM_MEM_PER_NODE or the like */
};

/* The text after the name of the option for memory that `text` starts with; or NULL. */
const char *mm_after_memory_option(const char *text);

/*
 * What a shell script shows about a step that got `value`: NONE if it has no option for memory.
 * In doubt it is FIXED, since advice below a fixed size would break the job. Changes the script.
 */
enum mm_step_memory mm_step_memory_in(char *script, const char *value);

#endif
