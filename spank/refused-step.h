/*
 * In srun: Slurm refuses a step whose own --mem is above the job's. No node sees such a step, and
 * the script may go on without it and exit with 0.
 */
#ifndef MM_SPANK_REFUSED_STEP_H
#define MM_SPANK_REFUSED_STEP_H

/* If `auto` has sized the job down, kill its script, so that it is rerun with its typed request. */
void mm_refused_step_fail_job(void);

#endif
