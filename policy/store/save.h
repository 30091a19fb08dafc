/* Writing a node's record. */
#ifndef MM_STORE_SAVE_H
#define MM_STORE_SAVE_H

#include "store/layout.h"

/* In the folder of an array's id, a link of this name and a member's number gives its raw id. */
#define MM_MEMBER_LINK "member."

/* Replace it atomically. Returns 1, and sets the error, if it stays closed to the job's owner. */
int mm_store_save(const struct mm_store *store, const struct mm_node_record *record,
		  struct mm_error *error);

#endif
