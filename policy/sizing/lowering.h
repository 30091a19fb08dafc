/* The one place that decides whether a job may get less than its typed request. */
#ifndef MM_SIZING_LOWERING_H
#define MM_SIZING_LOWERING_H

#include "config/site.h"
#include "config/slurm-conf.h"
#include "sizing/history.h"
#include "slurm/call.h"

/* A new job, or an array's queued members. Sizes are per node or per CPU, as the job asks. */
struct mm_lowering_facts {
	const struct mm_spec *spec;
	const struct mm_site *site;
	const struct mm_slurm_conf *conf; /* NULL if slurm.conf could not be read */
	const struct mm_history *history; /* for members, of their array alone */
	struct mm_place place;
	uint64_t typed_bytes;
	uint64_t request_bytes; /* what it has now */
	uint64_t wanted_bytes;
	uint64_t units; /* the fewest nodes or CPUs that it may get; not 0 */
	uint64_t last_task_id; /* of the members; MM_UNKNOWN for a new job */
	enum mm_obstacle earlier; /* as its retry state has it */
	uint64_t cap_bytes; /* the lowest retry-max that any of its nodes will apply to a loan */
	bool needs_loan; /* from mm_lowering_counts_on_loan */
	bool may_requeue;
	bool is_exclusive;
	bool has_deadline; /* or a reservation */
};

struct mm_lowering {
	uint64_t least_bytes; /* the typed request, if there is an obstacle */
	enum mm_obstacle obstacle;
};

/* Whether a job that is lowered here can expect to borrow. `conf` may be NULL. */
bool mm_lowering_borrows(const struct mm_site *site, const struct mm_slurm_conf *conf);

/*
 * Where lowered jobs borrow, a program that sizes itself from its limit does not keep one from
 * being lowered, so unmark those runs. True if any were unmarked. `conf` may be NULL.
 */
bool mm_lowering_counts_on_loan(struct mm_history *history, const struct mm_site *site,
				const struct mm_slurm_conf *conf);

/*
 * For advice, which knows nothing of a submission: count on a loan if the site lends, and return
 * the least request that allows for it, or 0. `conf` may be NULL.
 */
uint64_t mm_lowering_expect_loan(struct mm_history *history, const struct mm_run *job,
				 const struct mm_site *site, const struct mm_slurm_conf *conf);

/*
 * Whether the obstacle must be remembered, since the history soon forgets it once none is lowered.
 */
bool mm_obstacle_lasts(enum mm_obstacle obstacle);

/* If nothing else is in the way of a smaller request, this waits for slurmctld. */
struct mm_lowering mm_lowering_of(const struct mm_lowering_facts *facts);

/* What the job's retry state and record say: nothing, unless its owner asked for lowering. */
enum mm_obstacle mm_obstacle_to_record(const struct mm_spec *spec, enum mm_obstacle obstacle);

#endif
