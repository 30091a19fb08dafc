/* Running Slurm's commands. These calls wait, so the monitor makes them in errands. */
#ifndef MM_SLURM_COMMAND_H
#define MM_SLURM_COMMAND_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

/*
 * Run argv[0] from the folder that holds `squeue`, and copy the start of what it prints on stdout
 * and stderr. If it fails, the error is its last line.
 */
int mm_slurm_run(const char *squeue, const char *const argv[], uint64_t limit_ms, char *output,
		 size_t size, struct mm_error *error);

struct mm_marker {
	char text[24];
};

/* A separator that no user can guess, and so none can put in a name or a comment. */
struct mm_marker mm_slurm_marker(void);

#endif
