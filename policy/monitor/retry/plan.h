/*
 * Deciding from what slurmctld says now whether an attempt is retried, and writing that in its
 * retry states. Any of the job's nodes may do this, and again after a crash: the retry states show
 * how far it has got. For subprocesses.
 */
#ifndef MM_MONITOR_RETRY_PLAN_H
#define MM_MONITOR_RETRY_PLAN_H

#include "limits/retry.h"
#include "monitor/retry/calls.h"

#define MM_MAX_PARTS 128
/* The time limit of a call to the store, which may hang. */
#define MM_AUTO_STORE_LIMIT_MS 1500

/* A job, or a component of a heterogeneous job. Each has its own size and retry state. */
struct mm_part {
	const struct mm_description *description;
	struct mm_retry_state retry_state; /* as it stands */
	struct mm_retry_state next; /* for the retry */
	enum mm_retry_cause cause;
	uint64_t killed_bytes; /* as in its next retry state */
};

struct mm_plan {
	const struct mm_job *job;
	uint64_t attempt;
	struct mm_attempt_end end;
	struct mm_job_list list;
	const struct mm_description *leader; /* NULL if Slurm no longer has the job */
	struct mm_part parts[MM_MAX_PARTS]; /* the leader first */
	size_t count;
	const struct mm_part *own; /* that this node belongs to */
	enum mm_retry_cause cause; /* of the first part that has one */
};

/* Once in a subprocess: start from what this node knows of the attempt's end. */
struct mm_plan *mm_plan_begin(const struct mm_job *job);

/* Release it, and do as mm_subprocess_reply. */
int mm_plan_reply(struct mm_plan *plan, const void *reply, size_t size);

/* Add what the other nodes have saved, since their retry states may be late. */
void mm_plan_read_store(struct mm_plan *plan);

/* Read the job, and find what its end calls for. False if Slurm no longer has it. */
bool mm_plan_examine(struct mm_plan *plan);

/* Find that again. The kill in `end` counts for this node's part; the retry states give others. */
void mm_plan_find_causes(struct mm_plan *plan, struct mm_attempt_end end);

/* Fill in each part's next retry state. Fails, and says why, if there can be no retry. */
int mm_plan_sizes(struct mm_plan *plan, struct mm_error *error);

/* Whether the retry states said, when they were read, that this attempt is retried. */
bool mm_plan_is_decided(const struct mm_plan *plan);

/* Whether `leader`, which may be a later reading, is of another attempt or waits for one. */
bool mm_plan_is_past(const struct mm_plan *plan, const struct mm_description *leader);

/* Whether it is being pre-empted, unless we have stopped it and Slurm would call that a failure. */
bool mm_plan_is_left_to_slurm(const struct mm_plan *plan, const struct mm_description *leader);

/* Whether `leader` is of this attempt, which runs; and then, whether it is not left to Slurm. */
bool mm_plan_is_active(const struct mm_plan *plan, const struct mm_description *leader);
bool mm_plan_is_running(const struct mm_plan *plan, const struct mm_description *leader);

/* After mm_plan_sizes. Fails, and says why, if Slurm refuses. */
int mm_plan_write(const struct mm_plan *plan, struct mm_error *error);

/* Take the retry states out of the job's comments. */
void mm_plan_remove_retry_states(const struct mm_plan *plan);

/* Whether a kill stops this attempt. `own` and `retry_state` are those of this node's part. */
bool mm_plan_stops_at_kill(const struct mm_job *job, const struct mm_description *leader,
			   const struct mm_description *own,
			   const struct mm_retry_state *retry_state);

/* `hosts` is where the job has run. */
int mm_plan_limits(const struct mm_job *job, const struct mm_description *description,
		   const char *hosts, struct mm_slurm_limits *limits, struct mm_error *error);

struct mm_headroom mm_plan_headroom(const struct mm_job *job,
				    const struct mm_description *description,
				    const struct mm_retry_state *retry_state,
				    const struct mm_slurm_limits *limits);

#endif
