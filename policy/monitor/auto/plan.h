/* Deciding a retry from what slurmctld says now. For subprocesses. */
#ifndef MM_MONITOR_AUTO_PLAN_H
#define MM_MONITOR_AUTO_PLAN_H

#include "core/retry.h"
#include "monitor/auto/await.h"

/* One job, or one component of a heterogeneous job. Each has a size and a note of its own. */
struct mm_part {
	const struct mm_answer *answer;
	struct mm_note note; /* as it stands */
	struct mm_note next; /* for the retry */
	enum mm_retry_cause cause;
	uint64_t killed_bytes; /* as in its next note */
};

#define MM_MAX_PARTS 128

struct mm_plan {
	uint64_t attempt;
	struct mm_part parts[MM_MAX_PARTS]; /* the leader first */
	size_t count;
	const struct mm_part *own; /* that this node belongs to */
	enum mm_retry_cause cause; /* of the first part that has one */
	struct mm_attempt_end end;
};

/* `end` is what this node knows. Its kill counts for its own part; the notes give the others'. */
void mm_plan_find_causes(struct mm_plan *plan, const struct mm_job *job,
			 const struct mm_family *family, const struct mm_answer *leader,
			 struct mm_attempt_end end);

/* Whether a kill stops this attempt. `own` and `note` are those of this node's part. */
bool mm_plan_stops_at_kill(const struct mm_job *job, const struct mm_answer *leader,
			   const struct mm_answer *own, const struct mm_note *note);

/* Fill in each part's next note. Fails, and says why, if there can be no retry. */
int mm_plan_sizes(struct mm_plan *plan, const struct mm_job *job, struct mm_error *error);

/* `hosts` is where the job has run. */
int mm_plan_limits(const struct mm_job *job, const struct mm_answer *answer, const char *hosts,
		   struct mm_slurm_limits *limits, struct mm_error *error);

struct mm_room mm_plan_room(const struct mm_job *job, const struct mm_answer *answer,
			    const struct mm_note *note, const struct mm_slurm_limits *limits);

#endif
