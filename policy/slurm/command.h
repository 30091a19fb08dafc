/* Running Slurm's commands. These calls block, so the monitor makes them in a subprocess. */
#ifndef MM_SLURM_COMMAND_H
#define MM_SLURM_COMMAND_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

/*
 * Run argv[0] from the folder that holds `squeue`, and capture the start of its stdout and stderr.
 * On failure, `error` is the last line of that.
 */
int mm_slurm_run(const char *squeue, const char *const argv[], uint64_t limit_ms, char *output,
		 size_t size, struct mm_error *error);
int mm_slurm_run_with_input(const char *squeue, const char *const argv[], const char *input,
			    uint64_t limit_ms, char *output, size_t size, struct mm_error *error);

struct mm_marker {
	char text[24];
};

/* A random separator, so that users cannot put it in a job name or a comment. */
struct mm_marker mm_slurm_marker(void);

#endif
