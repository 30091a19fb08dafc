/* Whether a job may get less than its typed request, and if not, why. */
#ifndef MM_CORE_LOWERING_H
#define MM_CORE_LOWERING_H

#include "core/spec.h"

/* Notes hold these numbers, so they never change. */
enum mm_obstacle {
	MM_OBSTACLE_NONE = 0,
	MM_OBSTACLE_NO_REQUEUE = 1,
	MM_OBSTACLE_EXCLUSIVE = 2,
	MM_OBSTACLE_DEADLINE = 3,
	MM_OBSTACLE_UNREAD_CONF = 4,
	MM_OBSTACLE_OVER_MEMORY_KILL = 5,
	MM_OBSTACLE_SHORT_DELAY = 6,
	MM_OBSTACLE_JOB_SUBMIT = 7,
	MM_OBSTACLE_RERUNS = 8,
	MM_OBSTACLE_RISING = 9,
	MM_OBSTACLE_NO_ANSWER = 10,
	MM_OBSTACLE_FEDERATION = 11,
	MM_OBSTACLE_MINIMUM = 12,
	MM_OBSTACLE_UNDONE = 13,
};

/* What only slurmctld knows. */
struct mm_slurm_terms {
	bool is_unknown; /* it was asked, and did not answer */
	bool is_federated;
	uint64_t least_bytes; /* for the whole job; MM_UNLIMITED if any less memory may be too
				 little */
};

/* Sizes are per node or per CPU, as the job asks. */
struct mm_lowering_facts {
	const struct mm_spec *spec;
	uint64_t typed_bytes;
	uint64_t units; /* the fewest nodes or CPUs that it may get; not 0 */
	bool may_requeue;
	bool is_exclusive;
	bool has_deadline; /* or a reservation */
	bool is_array; /* which never leaves its cluster */
	bool reruns_often; /* these two are from record/payoff.h */
	bool is_rising;
	enum mm_obstacle of_site;
	struct mm_slurm_terms terms;
};

struct mm_lowering {
	uint64_t least_bytes; /* the typed request, if it may not be lowered */
	enum mm_obstacle obstacle; /* none if it may, or if the user did not ask */
};

struct mm_lowering mm_lowering_of(const struct mm_lowering_facts *facts);

/* For the job's owner. Empty for none, or for a number of a later release. */
const char *mm_obstacle_text(uint64_t obstacle);

#endif
