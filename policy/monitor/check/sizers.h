/* Watching for a program that takes its size from the job's request or limit. */
#ifndef MM_MONITOR_CHECK_SIZERS_H
#define MM_MONITOR_CHECK_SIZERS_H

#include "monitor/state/job.h"

/* Call these before the tasks run. A task counts only if it has a limit of its own. */
void mm_sizers_watch_step(struct mm_job *job, const struct mm_message *start);
void mm_sizers_watch_task(struct mm_job *job, const struct mm_step *step, const char *cgroup);

void mm_sizers_unwatch_step(struct mm_job *job, const struct mm_step *step);

/* Call at each routine tick. True once a process has read a limit, or a new command runs. */
bool mm_sizers_need_search(struct mm_job *job);

void mm_sizers_search(struct mm_job *job);

#endif
