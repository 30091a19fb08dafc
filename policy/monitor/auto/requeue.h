/*
 * The first half of a retry: decide it, save the output, write the notes and requeue the job. Any
 * of the job's nodes may do this, and again after a crash: the note shows how far it has got.
 */
#ifndef MM_MONITOR_AUTO_REQUEUE_H
#define MM_MONITOR_AUTO_REQUEUE_H

#include "monitor/state/job.h"

enum mm_occasion { MM_AT_KILL, MM_AT_TIME_LIMIT, MM_AT_SCRIPT_END };

struct mm_requeue_request {
	const struct mm_job *job;
	enum mm_occasion occasion;
	enum mm_retry_cause kill; /* the worst on this node */
	bool script_failed;
	bool needs_lock; /* many nodes may have a kill at once */
};

struct mm_requeue_result {
	bool is_requeued; /* by us, on this node or another */
	bool is_left_to_others;
	uint64_t attempt; /* these three are 0 if Slurm no longer has the job */
	uint64_t bytes;
	struct mm_note note;
	uint64_t next_bytes;
	uint64_t deadline_time; /* if its time limit turns out to be later; else 0 */
	struct mm_error refusal; /* why an attempt that earned a retry gets none */
	struct mm_error remark; /* anything else that the user should know */
};

/* For a worker. Takes the request, and replies with the result. */
int mm_requeue_run(const void *argument);

/* How long before its time limit a job below its typed request is requeued. */
#define MM_TIME_LIMIT_LEAD_SECONDS 3

#endif
