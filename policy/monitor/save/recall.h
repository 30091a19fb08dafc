/* Adding to an ended job's record what its earlier runs say, so that its advice knows them. */
#ifndef MM_MONITOR_SAVE_RECALL_H
#define MM_MONITOR_SAVE_RECALL_H

#include "record/node.h"
#include "store/layout.h"

/*
 * Changes the submission, if the record has one. Call it in a subprocess that is in the store.
 * Returns whether any of those runs has failed, whatever its tasks and CPUs.
 */
bool mm_recall(const struct mm_store *store, const struct mm_node_record *own);

#endif
