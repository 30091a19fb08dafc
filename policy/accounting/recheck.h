/*
 * Jobs whose token replaced a comment that slurmctld may still have. If slurmctld restarts before
 * it forgets the job, it sends that comment to slurmdbd again, so the token is checked later.
 */
#ifndef MM_ACCOUNTING_RECHECK_H
#define MM_ACCOUNTING_RECHECK_H

#include "store/layout.h"

void mm_recheck_add(const struct mm_store *store, struct mm_job_key key);

/* Make the jobs pending that were listed at least 15 minutes ago; if `early`, all of them. */
void mm_recheck_make_pending(const struct mm_store *store, bool early);

#endif
