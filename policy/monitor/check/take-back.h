/* When a lowered job must give its loan back. It is then stopped, and rerun as it was typed. */
#ifndef MM_MONITOR_CHECK_TAKE_BACK_H
#define MM_MONITOR_CHECK_TAKE_BACK_H

#include "monitor/sample/kills.h"
#include "monitor/state/job.h"

/* True if the kill is the loan's doing and not the job's. It then ends the attempt. */
bool mm_take_back_explains_kill(struct mm_job *job, const struct mm_kill *kill);

/* Slurm is about to write its own limit for this step. The next ticks let it, once that is safe. */
void mm_loan_hold_launch(struct mm_job *job, struct mm_step *step);

/* Once the limits are ours again. */
void mm_loan_end_launch(struct mm_job *job, const struct mm_step *step);

/* At each tick, after the kills. Returns the longest wait until the next. */
uint64_t mm_check_loan(struct mm_job *job, uint64_t elapsed_ms);

#endif
