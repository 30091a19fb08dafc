/* Handing the job's figures to Slurm's accounting. Only a job's lead node does that. */
#ifndef MM_MONITOR_SAVE_PUBLISH_H
#define MM_MONITOR_SAVE_PUBLISH_H

#include "accounting/token.h"
#include "monitor/state/job.h"

/* Start from zeros. */
struct mm_publisher {
	bool is_busy;
	struct mm_token published; /* what slurmctld has been given */
};

/* The job's last step is saved: start to publish, in time for Slurm's completion log. */
void mm_publish_early(struct mm_publisher *publisher, struct mm_job *job);

/* The job has left the node: publish what is still unpublished, with retries. This waits. */
void mm_publish_at_exit(const struct mm_publisher *publisher, const struct mm_job *job);

#endif
