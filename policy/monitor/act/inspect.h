/* Reading /proc for the job's processes. That may block, so workers do it. */
#ifndef MM_MONITOR_ACT_INSPECT_H
#define MM_MONITOR_ACT_INSPECT_H

#include "monitor/state/job.h"

/* Sum the sizes of the job's processes into its record, if a scan is due. */
void mm_inspect_processes_if_due(struct mm_job *job);

/* Add the mappings of the largest process in the cgroup to the finding at that index. */
void mm_inspect_largest(struct mm_job *job, const char *cgroup, size_t index);

#endif
