/* The reasons why a job keeps its typed request. */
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
	MM_OBSTACLE_NOT_ASKED = 14,
	MM_OBSTACLE_NO_HISTORY = 15,
	MM_OBSTACLE_SMALL_SAVING = 16,
	MM_OBSTACLE_SIZES_ITSELF = 17,
	MM_OBSTACLE_FAILED_WITH_LESS = 18,
	MM_OBSTACLE_STARTED_EARLY = 19,
	MM_OBSTACLE_NO_ROOM = 20,
	MM_OBSTACLE_DEFAULT = 21,
};

/* What only slurmctld knows. */
struct mm_slurm_terms {
	bool is_unknown; /* it was asked, and did not answer */
	bool is_federated;
	uint64_t least_bytes; /* for the whole job; MM_UNLIMITED if it may need all that it has */
};

/* For the job's owner and the log. Empty for none, or for a number of a later release. */
const char *mm_obstacle_text(uint64_t obstacle);

#endif
