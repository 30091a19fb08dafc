/* The shared memory that a job would leave on this node, if it ended now. */
#ifndef MM_MONITOR_DETECT_LEFTOVER_SHM_H
#define MM_MONITOR_DETECT_LEFTOVER_SHM_H

#include "record/node.h"

struct mm_leftover_search {
	uint64_t charged_bytes;
	uint64_t gid;
	const char *cgroup;
};

/* Add the finding to a record that has room for it, if there is enough to tell. May block. */
void mm_leftovers_find(const struct mm_leftover_search *search, struct mm_node_record *record);

#endif
