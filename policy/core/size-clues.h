/* Signs in a script or a command line that a program takes its size from the job's request. */
#ifndef MM_CORE_SIZE_CLUES_H
#define MM_CORE_SIZE_CLUES_H

#include <stdbool.h>

/* Whether this line of a script, in any language, uses the request or the limit. */
bool mm_line_reads_request(const char *line);

/* Whether the command, named as in core/command-name.h, is a Java virtual machine. */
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
