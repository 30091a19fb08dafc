/*
 * Printing findings on a step's stderr: one line each and what was done about it, or with
 * --mem-model-report=full, all their details. So that a wide job prints about as much as a narrow
 * one, only a step's first nodes always print. The others must take a lock in the store.
 */
#ifndef MM_MONITOR_ACT_NOTIFY_H
#define MM_MONITOR_ACT_NOTIFY_H

#include "monitor/state/findings.h"
#include "monitor/state/job.h"

enum mm_urgency { MM_PRINT_NOW, MM_PRINT_AT_END };

/* Record the finding. Returns its index, or MM_NO_FINDING if there are enough of its kind. */
size_t mm_notify_add(struct mm_job *job, const struct mm_finding *finding, enum mm_urgency urgency);

/* The finding at that index, or NULL. Details that the caller adds will be saved and printed. */
struct mm_finding *mm_notify_amend(struct mm_job *job, size_t index);

/* Print pending findings, taking the cross-node lock first. */
void mm_notify_flush(struct mm_job *job);

#endif
