/* Starting the scans of the job's processes, and recording each command's memory and the sums. */
#ifndef MM_MONITOR_CHECK_COMMANDS_H
#define MM_MONITOR_CHECK_COMMANDS_H

#include "monitor/state/job.h"

/* After each read of the job or a step, and before any kill is handled. */
void mm_commands_take_sample(struct mm_state *state);

/* At each tick: start the scans that are due. Only sums are due at one that is not routine. */
void mm_check_processes(struct mm_job *job, bool is_routine);

#endif
