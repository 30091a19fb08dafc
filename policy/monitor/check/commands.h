/* Passing samples and scans to the attribution of the job's memory to its commands. */
#ifndef MM_MONITOR_CHECK_COMMANDS_H
#define MM_MONITOR_CHECK_COMMANDS_H

#include "monitor/state/job.h"

/* After each read of the job or a step, and before any kill is handled. */
void mm_commands_take_sample(struct mm_state *state);

void mm_commands_scan_if_due(struct mm_job *job);

#endif
