/* Following Slurm when it lowers a running job's memory. */
#ifndef MM_MONITOR_RESIZE_H
#define MM_MONITOR_RESIZE_H

#include "monitor/state/job.h"

/* For an open job. Slurm never raises a request, so a larger one is old news, and is ignored. */
void mm_resize_job(struct mm_job *job, uint64_t request_bytes);

#endif
