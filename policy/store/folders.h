/* Opening the store's folders one at a time, so that no user's link leads root out of it. */
#ifndef MM_STORE_FOLDERS_H
#define MM_STORE_FOLDERS_H

#include "store/layout.h"

#include <dirent.h>

/* The store itself may always be a link. */
enum mm_access {
	MM_TO_WRITE, /* creates what is missing; follows a link of root's or of the store's account
		      */
	MM_TO_DELETE, /* creates nothing, and follows no link */
};

/* These return a descriptor, which the caller closes. */
int mm_store_open_top(const struct mm_store *store, enum mm_access access, struct mm_error *error);
int mm_store_open_bucket(const struct mm_store *store, struct mm_job_key key, enum mm_access access,
			 struct mm_error *error);
int mm_store_open_job(const struct mm_store *store, struct mm_job_key key, enum mm_access access,
		      struct mm_error *error);

/* Closes `parent_fd`, and passes a -1 on. `mode` is that of a new folder. */
int mm_store_descend(int parent_fd, const char *name, enum mm_access access, mode_t mode);

/* For readdir. Takes over the descriptor; NULL for -1. */
DIR *mm_store_list(int fd);

/* Let the job's owner read their folder, if that belongs to `writer` as our records do. */
int mm_store_grant_read(const struct mm_store *store, struct mm_job_key key, uid_t writer,
			struct mm_error *error);

#endif
