/*
 * What releases 0.3 and 0.4 leave in the store. Their monitors outlive an upgrade, so this is done
 * whenever it may matter, and not just once.
 *
 * Their pending list is the same as ours. Their queue, .ended.CLUSTER, needs nothing: every job in
 * it is pending too.
 */
#ifndef MM_PUBLISH_MIGRATION_H
#define MM_PUBLISH_MIGRATION_H

#include "store/layout.h"

/* Move the jobs in .recheck to the queue. */
void mm_migrate_checks(const struct mm_store *store);

/* After a node's last save. Their publisher left it to a late node to make the job pending. */
void mm_migrate_partial(const struct mm_store *store, struct mm_job_key key);

#endif
