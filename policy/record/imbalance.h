/* One rank far above the others. Found when records are merged, since ranks span nodes. */
#ifndef MM_RECORD_IMBALANCE_H
#define MM_RECORD_IMBALANCE_H

#include "record/node.h"

/* Finds the widest gap of any step. */
bool mm_imbalance_find(const struct mm_node_record *nodes, size_t node_count,
		       struct mm_finding *finding);

#endif
