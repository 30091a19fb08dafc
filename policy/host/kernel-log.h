/* Following /dev/kmsg for one job's OOM kills. Never blocks. */
#ifndef MM_HOST_KERNEL_LOG_H
#define MM_HOST_KERNEL_LOG_H

#include "core/kmsg.h"

struct mm_kernel_log {
	int fd; /* -1 if the log cannot be read */
	struct mm_kmsg_reader reader;
};

/* Start at the end of the log. `job_cgroup` must outlive `log`. */
void mm_kernel_log_open(struct mm_kernel_log *log, const char *job_cgroup);

/* The job's next event, or MM_KMSG_NOTHING at the end of the log. */
enum mm_kmsg_event mm_kernel_log_next(struct mm_kernel_log *log);

#endif
