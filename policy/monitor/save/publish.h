/* Giving the token to slurmctld before the job ends. Only a job's lead node does that. */
#ifndef MM_MONITOR_SAVE_PUBLISH_H
#define MM_MONITOR_SAVE_PUBLISH_H

#include "accounting/token.h"
#include "monitor/save/job-query.h"

/* Start from zeros. */
struct mm_publisher {
	struct mm_query *query; /* set once the token is being worked out or sent */
	struct mm_token offered;
	struct mm_token published; /* slurmctld has it */
};

/* At each turn of the loop. `is_saved` means that the store has the job's end on this node. */
void mm_publish_work(struct mm_publisher *publisher, struct mm_job_query *job_query,
		     struct mm_job *job, bool is_saved);

/* For a job that has ended, and ran only on this node. */
bool mm_publish_has_token(const struct mm_job *job);

/* Whether the token may yet reach slurmctld, if the last step keeps the job running. */
bool mm_publish_is_under_way(const struct mm_job_query *job_query, const struct mm_job *job);

#endif
