/* At the script's end: decide a retry if no node has yet, save the output and requeue the job. */
#ifndef MM_MONITOR_RETRY_REQUEUE_H
#define MM_MONITOR_RETRY_REQUEUE_H

#include "monitor/state/job.h"

struct mm_requeue_result {
	bool is_requeued;
	uint64_t attempt; /* these three are 0 if Slurm no longer has the job */
	uint64_t bytes;
	struct mm_retry_state retry_state;
	uint64_t next_bytes;
	uint64_t taken_back; /* enum mm_take_back, if that is why it is requeued */
	struct mm_error refusal; /* why an attempt that earned a retry gets none */
	struct mm_error remark; /* anything else that the user should know */
};

/* For a worker. Takes the struct mm_job, and replies with the result. */
int mm_requeue_run(const void *argument);

#endif
