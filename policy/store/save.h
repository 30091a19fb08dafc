/* Writing a node's record. */
#ifndef MM_STORE_SAVE_H
#define MM_STORE_SAVE_H

#include "store/layout.h"

/* Replace the record atomically. Returns 1, with `error` set, if the job's owner cannot read it. */
int mm_store_save(const struct mm_store *store, const struct mm_node_record *record,
		  struct mm_error *error);

/* The same, without waiting for the disk. Readers see it at once; save it again soon. */
int mm_store_save_unsynced(const struct mm_store *store, const struct mm_node_record *record,
			   struct mm_error *error);

#endif
