/* The finding `leftover-shm`: shared memory that would stay on this node if the job ended now. */
#ifndef MM_MONITOR_DETECT_LEFTOVER_SHM_H
#define MM_MONITOR_DETECT_LEFTOVER_SHM_H

#include "host/shm.h"
#include "record/node.h"

struct mm_leftover_search {
	uint64_t charged_bytes;
	uint64_t gid;
	const char *cgroup;
};

struct mm_leftovers {
	uint64_t charged_bytes;
	bool processes_linger; /* some of the charge may go when Slurm kills them */
	struct mm_shm_list candidates;
};

/* The decision alone. False if too little is left to report. */
bool mm_explain_leftovers(const struct mm_leftovers *leftovers, struct mm_finding *finding);

/* False if there is too little to report. This may block: for a subprocess only. */
bool mm_detect_leftover_shm(const struct mm_leftover_search *search,
			    const struct mm_node_record *record, struct mm_finding *finding);

#endif
