/* What a lowered job could use, and did use, above the request that Slurm reserved for it. */
#ifndef MM_RECORD_LOAN_H
#define MM_RECORD_LOAN_H

#include "record/node.h"

/* The request that its limits followed: its loan, or else its own; or MM_UNKNOWN. */
static inline uint64_t mm_node_allowed_bytes(const struct mm_node_record *node)
{
	/* A cap may end within a MiB, and a request cannot. */
	return mm_max(node->request_bytes, mm_divide_up(node->loan_bytes, MM_MIB) * MM_MIB);
}

/* Likewise for a part of its request, such as a step's or a CPU's. */
static inline uint64_t mm_node_allowed_part_bytes(const struct mm_node_record *node,
						  uint64_t part_bytes)
{
	if (node->loan_bytes <= node->request_bytes || part_bytes > node->request_bytes)
		return part_bytes;
	return mm_scale_down(mm_node_allowed_bytes(node), part_bytes,
			     mm_max(node->request_bytes, 1));
}

/* How much of that need was borrowed; MM_UNKNOWN if the need is. */
static inline uint64_t mm_node_borrowed_bytes(const struct mm_node_record *node,
					      uint64_t need_bytes)
{
	if (need_bytes == MM_UNKNOWN)
		return MM_UNKNOWN;
	return node->loan_bytes > 0 ? mm_sub_sat(need_bytes, node->request_bytes) : 0;
}

/* How far that peak of a step was above the step's request, if the job could borrow. */
static inline uint64_t mm_step_borrowed_bytes(const struct mm_node_record *node,
					      const struct mm_step_record *step,
					      uint64_t peak_bytes)
{
	return node->loan_bytes > 0 ? mm_sub_sat(peak_bytes, step->request_bytes) : 0;
}

#endif
