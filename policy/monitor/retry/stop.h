/*
 * Stopping an attempt that will be retried, so that its script goes no further. It takes SIGKILL: a
 * requeue begins with SIGTERM, at which traps run. The script's node requeues it once it has ended.
 */
#ifndef MM_MONITOR_RETRY_STOP_H
#define MM_MONITOR_RETRY_STOP_H

#include "monitor/state/job.h"

/* How long before its time limit a job that was short of memory or cache is stopped. */
#define MM_TIME_LIMIT_LEAD_SECONDS 3

/* For an attempt that kills stop: whether this kill does. `step` may be NULL. */
bool mm_stop_applies(const struct mm_state *state, const struct mm_step *step, bool limit_grows);

/*
 * Where a kill stops the attempt, have the kernel kill the whole step with its victim: the monitor
 * would come too late for a command that waits for it. Call this again for each new task.
 */
void mm_stop_prepare_step(const struct mm_state *state, struct mm_step *step);
void mm_stop_prepare_task(const struct mm_state *state, const struct mm_step *step,
			  const char *cgroup);

/* Kill all of the job's steps on this node, the script first. */
void mm_stop_here(const struct mm_job *job);

struct mm_stop_result {
	bool stops; /* the attempt is to be stopped, or is over */
	uint64_t deadline_time; /* if its time limit turns out to be later; else 0 */
};

/*
 * For workers. They take the struct mm_job, and reply with the result. Away from the script's node,
 * the first one kills the script and waits until the attempt is over.
 */
int mm_stop_run_at_kill(const void *argument);
int mm_stop_run_at_time_limit(const void *argument);

#endif
