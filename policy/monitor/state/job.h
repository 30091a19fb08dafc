/* The job that a monitor watches: sampling it, and keeping its limits. */
#ifndef MM_MONITOR_STATE_JOB_H
#define MM_MONITOR_STATE_JOB_H

#include "accounting/token.h"
#include "config/site.h"
#include "host/kernel-log.h"
#include "monitor/act/workers.h"
#include "monitor/state/state.h"
#include "monitor/state/step.h"

struct mm_job {
	struct mm_state *state; /* NULL if the monitor cannot work, for the reason below */
	struct mm_error trouble;
	struct mm_site site;
	struct mm_error site_fault; /* if that is broken */
	const char *base; /* of a tree of our own; NULL in Slurm's */
	struct mm_token published; /* what slurmctld has been given */
	bool publishing;
	struct mm_step *steps; /* oldest first */
	struct mm_events events;
	struct mm_kernel_log log;
	struct mm_workers workers;
	uint64_t kills_at_look;
	bool counting; /* a census is under way */
	uint64_t next_files_bytes; /* of refaults, at the next look at the files that it holds */
	uint64_t next_log_ms;
	uint64_t interval_ms;
	uint64_t next_tick_ms;
	uint64_t next_check_ms;
	bool changed; /* in a way that the store should hear of, beyond a higher peak */
	bool asks_ending; /* Slurm is to be asked whether it has ended the job */
	bool over; /* no more steps will come */
};

/* Open the cgroup that the governor names, and take the first sample. */
int mm_job_open(struct mm_job *job, struct mm_error *error);

bool mm_job_is_open(const struct mm_job *job);

/* A routine tick may put its sample off, where a current one is costly. */
enum mm_tick { MM_TICK_ROUTINE, MM_TICK_URGENT };

/* Sample the job and some of its steps, act on what they show, and set next_tick_ms. */
void mm_job_tick(struct mm_job *job, enum mm_tick tick);

/* Sample one step; its tasks too, if they are due or `with_tasks`. */
void mm_job_read_step(struct mm_job *job, struct mm_step *step, bool with_tasks);

/* The job's spec as it holds for this step: one with its own is spared a default's actions. */
struct mm_spec mm_job_spec_for(const struct mm_job *job, const struct mm_step *step);

uint64_t mm_job_limit_hits(const struct mm_job *job);

bool mm_job_has_running_step(const struct mm_job *job);

/* Note the job's end on this node, if that is news. */
void mm_job_mark_ended(struct mm_job *job);

/* The record as it stands, running steps included. The caller releases it. */
int mm_job_snapshot(struct mm_job *job, struct mm_node_record *record);

#endif
