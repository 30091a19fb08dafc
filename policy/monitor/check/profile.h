/* When to ask the profiler, and which of its profiles to record. */
#ifndef MM_MONITOR_CHECK_PROFILE_H
#define MM_MONITOR_CHECK_PROFILE_H

#include "monitor/state/job.h"

/* Before the step's tasks run. Starts the profiler if the job or the step has profile=heap. */
void mm_profile_start_step(struct mm_job *job, const struct mm_step *step);

/* At each tick, after the kills. */
void mm_check_profile(struct mm_job *job);

/* `finding` is that of the kill. */
void mm_profile_kill(struct mm_job *job, const struct mm_kill *kill,
		     const struct mm_finding *finding);

/* The tables of its processes must not look like shared memory that it left behind. */
void mm_profile_end_step(struct mm_job *job);

/* Whenever the loop wakes. */
void mm_profile_take_replies(struct mm_job *job);

/* Whether an ended step should wait, since its summary may still change. */
bool mm_profile_is_pending(const struct mm_job *job);

/* The step will wait no longer. */
void mm_profile_conclude_step(struct mm_job *job);

#endif
