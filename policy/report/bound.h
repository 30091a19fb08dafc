/* The limit that a finding is about. */
#ifndef MM_REPORT_BOUND_H
#define MM_REPORT_BOUND_H

#include "report/phrases.h"

enum mm_bound_kind { MM_BOUND_TASK, MM_BOUND_STEP, MM_BOUND_JOB, MM_BOUND_NODE };

struct mm_bound {
	enum mm_bound_kind kind;
	char step[MM_WORD_SIZE]; /* empty for the node's, and the job's unless it is repeated */
	uint64_t bytes; /* or MM_UNLIMITED */
	uint64_t request_bytes; /* the step's or the job's; or MM_UNKNOWN */
	bool is_imposed; /* by the cgroup that `mem-model run` was started in */
	bool is_share; /* of the job's request, so that it grows with that */
	bool is_repeated; /* by that step's fixed --mem, which would hold it in a larger job */
	bool is_only_task; /* a task's limit, in a step of one task */
	const char *key; /* the key of --mem-model that lowered it, or NULL */
	bool is_steps_key; /* that key is in srun's option, and not in the job's */
};

/* Fill in the finding's limit and step, and the level that it was at. */
void mm_bound_enter(const struct mm_bound *bound, struct mm_level level,
		    struct mm_finding *finding);

/* Whether a larger request would raise it. */
static inline bool mm_bound_grows(const struct mm_bound *bound)
{
	return bound->is_share && !bound->is_imposed;
}

#endif
