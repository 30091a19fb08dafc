/*
 * Running Slurm's commands, and signalling or cancelling a job on all its nodes through them. These
 * calls block, so the monitor makes them in a subprocess.
 */
#ifndef MM_SLURM_COMMAND_H
#define MM_SLURM_COMMAND_H

#include "base/log.h"
#include "limits/spec.h"
#include "record/node.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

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

#define MM_CANCEL_LIMIT_MS 270000

/*
 * Signal the step, or the whole job if `step` is empty. An empty signal name means cancel. `script`
 * is the batch script's pid, or 0 on other nodes.
 */
int mm_slurm_cancel(const char *squeue, struct mm_job_facts facts, const char *step,
		    const struct mm_signal *signal, pid_t script, struct mm_error *error);

#endif
