/*
 * The size that `auto` gives a job, or an array's queued members: per node or per CPU, as they ask.
 */
#ifndef MM_SIZING_SIZE_H
#define MM_SIZING_SIZE_H

#include "config/site.h"
#include "config/slurm-conf.h"
#include "sizing/history.h"
#include "sizing/past-jobs.h"
#include "sizing/rule.h"

#define MM_MEMBERS_BEFORE_SIZING 3

/* For a job that asks for what `job` did. One with no typed request uses only such runs. */
struct mm_auto_size mm_auto_size(const struct mm_history *history, const struct mm_run *job);

/* The same as mm_auto_size, from the runs of the member's own array. It drops the other entries. */
struct mm_auto_size mm_auto_size_members(struct mm_history *history, const struct mm_run *member);

/*
 * The same for a new submission, held between two sizes. It ignores a change of under a tenth, and
 * never lowers Slurm's default. If the job has a placement, it rises only to a request at which
 * such a job has completed, since Slurm might refuse more.
 */
struct mm_auto_size mm_auto_size_submission(const struct mm_history *history,
					    const struct mm_run *job, uint64_t least_bytes,
					    uint64_t most_bytes);

/* Either is MM_UNKNOWN if `auto` cannot size such a job. */
struct mm_auto_request {
	uint64_t node_bytes;
	uint64_t cpu_bytes; /* MM_UNKNOWN unless it asks per CPU */
};

/*
 * What a job like the one that ended last would be submitted with. With `pools_keys`, all the runs
 * count as one history. `conf` may be NULL.
 */
struct mm_auto_request mm_auto_request_after(const struct mm_runs *runs, bool pools_keys,
					     const struct mm_site *site,
					     const struct mm_slurm_conf *conf);

/* Of an array's queued members. */
struct mm_member_facts {
	uint64_t typed_bytes;
	uint64_t floor_bytes; /* the typed request, if they may not be lowered */
	uint64_t running_peak_bytes; /* the highest so far of any running member */
	uint64_t proven_bytes; /* the most that Slurm has started a member with, within our caps */
};

/* `history_bytes` may be MM_UNKNOWN. Returns `current_bytes` if a change is not worth a call. */
uint64_t mm_member_size_bytes(const struct mm_member_facts *facts, uint64_t history_bytes,
			      uint64_t current_bytes);

#endif
