/* Running Slurm's commands. These calls wait, so the monitor makes them in errands. */
#ifndef MM_SLURM_COMMAND_H
#define MM_SLURM_COMMAND_H

#include "core/error.h"
#include "record/node.h"

/*
 * Run argv[0] from the folder that holds `squeue`, and copy the start of what it prints on stdout
 * and stderr. If it fails, the error is its last line.
 */
int mm_slurm_run(const char *squeue, const char *const argv[], uint64_t limit_ms, char *output,
		 size_t size, struct mm_error *error);

struct mm_job_name {
	char text[64];
};

/* The id that means this job alone: the raw id of an array's last member names the whole array. */
struct mm_job_name mm_slurm_job_id(const struct mm_job_facts *facts);

#endif
