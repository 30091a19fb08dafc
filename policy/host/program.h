/* Running another program to its end, with a time limit. */
#ifndef MM_HOST_PROGRAM_H
#define MM_HOST_PROGRAM_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

struct mm_call {
	const char *program;
	const char *const *argv;
	const char *variable; /* NAME=VALUE to add to its environment, or NULL */
	uint64_t limit_ms;
};

/* Capture the start of its stdout and stderr. On failure, `error` is the last line of that. */
int mm_program_run(const struct mm_call *call, char *output, size_t size, struct mm_error *error);

/* The same, with that text as its stdin. */
int mm_program_run_with_input(const struct mm_call *call, const char *input, char *output,
			      size_t size, struct mm_error *error);

#endif
