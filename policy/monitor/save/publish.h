/* The monitor's part in accounting. Only a job's lead node publishes. */
#ifndef MM_MONITOR_SAVE_PUBLISH_H
#define MM_MONITOR_SAVE_PUBLISH_H

#include "monitor/state/job.h"

/* The job's last step is saved: try for the completion log, and set job->publishing meanwhile. */
void mm_publisher_hurry(struct mm_job *job);

/* The job is gone from the node: publish what is left, and take a turn at sweeping. This waits. */
void mm_publisher_finish(const struct mm_job *job);

#endif
