/*
 * Calls to a slurmctld that may be restarting, for subprocesses. A job's retry state is kept in
 * AdminComment if we may use that, and otherwise at the end of Comment.
 */
#ifndef MM_MONITOR_RETRY_CALLS_H
#define MM_MONITOR_RETRY_CALLS_H

#include "config/site.h"
#include "monitor/state/job.h"
#include "slurm/call.h"

/* The time limit of each subprocess here. It is all that ends a wait. */
#define MM_AUTO_LIMIT_MS 3600000

/* Of a call that fails while slurmctld answers others. */
#define MM_CALL_TRIES 3

/* All zeros, and false, if it has none. */
bool mm_retry_state_find(const struct mm_description *job, struct mm_retry_state *retry_state);

/* Write it for `target`, whose comments are those of `job`. With NULL, remove it. Waits. */
int mm_retry_state_write(const struct mm_site *site, const char *target,
			 const struct mm_description *job, const struct mm_retry_state *retry_state,
			 struct mm_error *error);

/* Pause before another try: briefly at first, and longer as `tries` grows. */
void mm_pause(unsigned tries);

/* Pause before the next look at jobs that the scheduler has yet to try. `look` counts from 0. */
void mm_pause_for_scheduler(unsigned look);

/* As mm_job_list_load, until slurmctld answers. */
void mm_await_job_list(struct mm_job_list *list, const struct mm_job *job, uint64_t job_id);

/* After a call has failed: wait until slurmctld answers, in case that was why. */
void mm_await_slurmctld(const struct mm_job *job);

/* As mm_await_job_list, for the job itself. Returns it or its first component; or NULL. */
const struct mm_description *mm_await_leader(struct mm_job_list *list, const struct mm_job *job);

/* As mm_retry_state_write, with further tries. */
int mm_await_retry_state_write(const struct mm_job *job, const char *target,
			       const struct mm_description *description,
			       const struct mm_retry_state *retry_state, struct mm_error *error);

/* Whether `part` is the leader, or another component of its job. */
bool mm_is_part_of(const struct mm_description *leader, const struct mm_description *part);

struct mm_caller mm_owner_of(const struct mm_job *job);

#endif
