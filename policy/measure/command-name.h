/* Names a command by its program, and an interpreter by its script too. Keeps no other argument. */
#ifndef MM_MEASURE_COMMAND_NAME_H
#define MM_MEASURE_COMMAND_NAME_H

#include <stdbool.h>
#include <stddef.h>

#define MM_COMMAND_NAME_SIZE 64

/* Slurm runs a copy of the batch script, so every script's process has this name. */
#define MM_SCRIPT_PROCESS "slurm_script"
/* In a stored finding, this is replaced by the script's name when the finding is printed. */
#define MM_BATCH_SCRIPT "the batch script"

/* What /proc says of a process. Any of it may be empty, or rewritten by the process. */
struct mm_command_line {
	const char *comm;
	const char *executable;
	const char *arguments; /* each ends in a NUL, and one more NUL follows `length` */
	size_t length;
	const char *batch_script; /* the path of the job's own, if known */
};

struct mm_command_name {
	char text[MM_COMMAND_NAME_SIZE]; /* scrubbed: "sort", "python3 align.py" */
	bool lacks_script; /* an interpreter, with code from an argument or from stdin */
};

struct mm_command_name mm_command_name_of(const struct mm_command_line *line);

#endif
