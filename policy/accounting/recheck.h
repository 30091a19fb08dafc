/*
 * Jobs whose token replaced an AdminComment that slurmctld still has. If slurmctld restarts before
 * it forgets the job, it sends that comment to slurmdbd again, so the token is checked later.
 */
#ifndef MM_ACCOUNTING_RECHECK_H
#define MM_ACCOUNTING_RECHECK_H

#include "store/layout.h"

void mm_recheck_add(const struct mm_store *store, struct mm_job_key key);

/* Make those pending that slurmctld has forgotten by now; if `early`, the others too. */
void mm_recheck_make_pending(const struct mm_store *store, bool early);

#endif
