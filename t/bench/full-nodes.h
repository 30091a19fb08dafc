/* Recorded tasks that queue for memory on full nodes. The product's code makes each decision. */
#ifndef MM_BENCH_FULL_NODES_H
#define MM_BENCH_FULL_NODES_H

#include "traces.h"

struct policy {
	bool lowers;
	uint64_t borrow_share; /* as in struct mm_site */
	/* Each kind is an array, sized after this many successes. With 0, tasks are single jobs. */
	size_t members_before_sizing;
};

/* Sums over all attempts. */
struct outcome {
	double reserved_byte_seconds; /* a borrower counts at its peak */
	double needed_byte_seconds;
	double seconds;
	double lost_seconds;
	double good_tasks; /* that fit their typed request */
	double restarted; /* of those */
	double last_end;
};

/*
 * The tasks start in the list's order. A node holds the peaks of `tasks_per_node` average tasks, or
 * the largest task if that is more.
 */
struct outcome run_on_full_nodes(struct tasks tasks, struct policy policy, size_t tasks_per_node,
				 uint32_t seed);

#endif
