/* Applies the rule in core/sizing.h to a history, for a job that asks per node or per CPU. */
#ifndef MM_RECORD_AUTO_SIZE_H
#define MM_RECORD_AUTO_SIZE_H

#include "record/history-list.h"
#include "record/runs.h"

/* A size in a job's own form: per node or per CPU. */
struct mm_unit_sizing {
	uint64_t bytes; /* whole MiB; MM_UNKNOWN to keep the typed request */
	uint64_t warn_share; /* as in struct mm_note; of the typed request, if that is kept */
	size_t run_count; /* complete runs */
};

/* For a job that asks for what `job` did. One with no typed request uses only such runs. */
struct mm_unit_sizing mm_auto_size(const struct mm_history *history,
				   const struct mm_history_entry *job);

bool mm_auto_is_self_sizing(const struct mm_history *history, const struct mm_history_entry *job);

/* The same as mm_auto_size, from the runs of the member's own array. It drops the other entries. */
struct mm_unit_sizing mm_auto_size_members(struct mm_history *history,
					   const struct mm_history_entry *member);

/*
 * The same for a new submission, held between two sizes. It ignores a change of under a tenth, and
 * never lowers Slurm's default. If the job has a placement, it rises only to a request at which
 * such a job has completed, since Slurm might refuse more.
 */
struct mm_unit_sizing mm_auto_size_submission(const struct mm_history *history,
					      const struct mm_history_entry *job,
					      uint64_t least_bytes, uint64_t most_bytes);

/* Either is MM_UNKNOWN if `auto` cannot size such a job. */
struct mm_auto_request {
	uint64_t node_bytes;
	uint64_t cpu_bytes; /* MM_UNKNOWN unless it asks per CPU */
};

/*
 * What a job like the one that ended last would be submitted with. With `pools_keys`, all the runs
 * count as one history.
 */
struct mm_auto_request mm_auto_request_after(const struct mm_runs *runs, bool pools_keys);

#endif
