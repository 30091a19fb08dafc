/*
 * Watching the node's idle memory, and taking it back from any job. Of the monitors whose jobs are
 * above their request, the one that holds a lock does this. If it dies, the next takes the lock.
 */
#ifndef MM_MONITOR_BORROW_LENDER_H
#define MM_MONITOR_BORROW_LENDER_H

#include "monitor/state/job.h"

/* At each tick while the job is above its request. Returns the longest wait until the next. */
uint64_t mm_lender_work(struct mm_job *job);

/* Leave the work to another monitor. */
void mm_lender_resign(struct mm_lender *lender);

#endif
