/*
 * Scanning the job's processes, and recording each command's memory, the sums, and any sizer: a
 * program that takes its size from the job's request or limit.
 */
#ifndef MM_MONITOR_CHECK_PROCESSES_H
#define MM_MONITOR_CHECK_PROCESSES_H

#include "monitor/state/job.h"

/* Call these before the tasks run. A task counts only if it has a limit of its own. */
void mm_sizers_watch_step(struct mm_job *job, const struct mm_message *start);
void mm_sizers_watch_task(struct mm_job *job, const struct mm_step *step, const char *cgroup);

void mm_sizers_unwatch_step(struct mm_job *job, const struct mm_step *step);

/* After each read of the job or a step, and before any kill is handled. */
void mm_commands_take_sample(struct mm_state *state);

/* At each tick: start the scans that are due. Only sums are due at one that is not routine. */
void mm_check_processes(struct mm_job *job, bool is_routine);

/* How many of the user's processes have read one of the job's limits so far. */
size_t mm_sizers_count_readers(struct mm_job *job);

#endif
