/* Signalling or cancelling a job through Slurm, which reaches all its nodes. Waits. */
#ifndef MM_SLURM_CANCEL_H
#define MM_SLURM_CANCEL_H

#include "core/signals.h"
#include "record/node.h"

#include <sys/types.h>

#define MM_CANCEL_LIMIT_MS 270000

/*
 * Signal the step, or the whole job if `step` is empty. An empty signal name means cancel. `script`
 * is the batch script's pid, or 0 on other nodes.
 */
int mm_slurm_cancel(const char *squeue, struct mm_job_facts facts, const char *step,
		    const struct mm_signal *signal, pid_t script, struct mm_error *error);

#endif
