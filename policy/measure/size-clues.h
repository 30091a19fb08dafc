/* Signs in a script or a command line that a program or a step takes its size from the request. */
#ifndef MM_MEASURE_SIZE_CLUES_H
#define MM_MEASURE_SIZE_CLUES_H

#include <stdbool.h>

/* Whether this line of a script, in any language, uses the request or the limit. */
bool mm_line_reads_request(const char *line);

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

/* Whether the command, named as in measure/command-name.h, is a Java virtual machine. */
bool mm_command_is_java(const char *name);

/* Reads the words of a java command after the first. Zero-initialize. */
struct mm_java_options {
	bool sets_heap;
	bool expects_value;
	bool has_ended; /* the rest are the program's own arguments */
};

void mm_java_options_add(struct mm_java_options *options, const char *word);

/* Whether this NAME=VALUE of a JVM's environment sets its heap. */
bool mm_java_variable_sets_heap(const char *variable);

#endif
