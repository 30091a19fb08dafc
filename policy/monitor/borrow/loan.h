/* A lowered job's loan: the job and its steps get the limits of its typed request. */
#ifndef MM_MONITOR_BORROW_LOAN_H
#define MM_MONITOR_BORROW_LOAN_H

#include "monitor/state/job.h"

/* Once the script's node has the retry state, and before the script starts. */
void mm_loan_begin_for_script(struct mm_job *job, const char *partition,
			      const struct mm_retry_state *retry_state);

/* On any other node, before the first step's limits are set. */
void mm_loan_begin_for_step(struct mm_job *job, const struct mm_step *step,
			    const struct mm_message *start);

/* If the job has a loan, the step's limits follow it, unless srun was given a size of its own. */
void mm_loan_extend_to_step(struct mm_state *state, struct mm_step *step,
			    const struct mm_message *start);

#endif
