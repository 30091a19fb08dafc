/*
 * Keeping the limits of a job, its steps and its tasks as planned, while Slurm keeps writing its
 * own over them.
 */
#ifndef MM_MONITOR_LIMITS_ENFORCE_H
#define MM_MONITOR_LIMITS_ENFORCE_H

#include "cgroup/reader.h"
#include "cgroup/tree.h"

enum mm_enforcement {
	MM_ENFORCE_NOTHING,
	MM_ENFORCE_LIFT, /* Slurm's limits stay, but memory.high is lifted when need reaches it */
	MM_ENFORCE_LIMITS,
};

struct mm_enforcer {
	char path[MM_CGROUP_PATH_SIZE];
	enum mm_enforcement mode;
	struct mm_spec spec;
	uint64_t request_bytes; /* that its limits follow; with a loan, more than Slurm reserves */
	struct mm_loan loan;
	uint64_t outer_max_bytes;
	struct mm_rules rules; /* as they were when the job started */
	struct mm_limits slurms; /* the last that anyone else wrote */
	struct mm_limits planned; /* before memory.high is lifted */
	struct mm_limits in_force;
	uint64_t under_high_ms; /* when usage was last seen at or under memory.high */
	bool was_overruled; /* mm_enforce found a lower memory.max; the caller clears this */
	bool lifted;
	bool throttled; /* need has reached memory.high, and the site throttles there */
};

/* Starts as MM_ENFORCE_NOTHING. */
void mm_enforcer_init(struct mm_enforcer *enforcer, const char *path, uint64_t request_bytes,
		      struct mm_rules rules);

static inline void mm_enforcer_end_loan(struct mm_enforcer *enforcer, uint64_t request_bytes)
{
	enforcer->request_bytes = request_bytes;
	enforcer->loan.reserved_bytes = 0;
}

/* Whether the loan's cap keeps memory.max below that of the request. */
bool mm_enforcer_is_capped(const struct mm_enforcer *enforcer);

/* Whether someone else has lowered memory.max, now or since `was_overruled` was cleared. */
bool mm_enforcer_was_overruled(const struct mm_enforcer *enforcer, const struct mm_reader *reader);

/* Refuse a spec that does not fit what Slurm allows. Call mm_enforce first. */
int mm_enforcer_check(const struct mm_enforcer *enforcer, const struct mm_spec *spec,
		      struct mm_error *error);

/* Read the cgroup's limits, and rewrite those that differ from the plan. */
int mm_enforce(struct mm_enforcer *enforcer, const struct mm_reader *reader,
	       const struct mm_estimator *estimator, struct mm_error *error);

/* Whether memory.high is ours, and need has yet to reach it. */
bool mm_enforcer_watches_high(const struct mm_enforcer *enforcer);

/* True once, when the last sample has reached memory.high. Lifts it, unless the site throttles. */
bool mm_enforce_high(struct mm_enforcer *enforcer, const struct mm_reader *reader,
		     const struct mm_estimator *estimator);

/* The request whose limit would just hold the peak; 0 if the limit is no share of the request. */
uint64_t mm_enforcer_least_request_bytes(const struct mm_enforcer *enforcer,
					 const struct mm_peak *peak);

/* The limit of each task of a step, and oom=task. */
struct mm_task_limit {
	uint64_t max_bytes; /* or MM_UNLIMITED */
	bool by_default; /* it comes from the site's default */
	double request_ratio; /* the request over max_bytes, if that scales with it; else 0 */
	double job_ratio; /* the same for the job's request, if the job's limit scales; else 0 */
	bool scales_with_job; /* request_ratio is of the job's request, and not the step's */
	bool kills_task; /* an OOM kill takes all the task's processes */
};

/* Work out the limit from the step's spec or, if that sets no limits, from the job's. */
void mm_task_limit_plan(struct mm_task_limit *limit, const struct mm_enforcer *job,
			const struct mm_enforcer *step, uint64_t task_count);

/* Set it on one task's cgroup. What that cgroup cannot carry is dropped for the whole step. */
int mm_task_limit_apply(struct mm_task_limit *limit, const struct mm_enforcer *step,
			uint64_t task_count, const char *cgroup, struct mm_error *error);

#endif
