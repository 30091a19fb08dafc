/* Writing a node's record. */
#ifndef MM_STORE_SAVE_H
#define MM_STORE_SAVE_H

#include "store/layout.h"

/* Replace it atomically. Returns 1, and sets the error, if it stays closed to the job's owner. */
int mm_store_save(const struct mm_store *store, const struct mm_node_record *record,
		  struct mm_error *error);

#endif
