/*
 * Opening the store's folders one component at a time, so that a user's symlink cannot redirect
 * root, and letting each user read their own.
 */
#ifndef MM_STORE_FOLDERS_H
#define MM_STORE_FOLDERS_H

#include "store/layout.h"

#include <dirent.h>

/* The store's own path may always be a symlink. */
enum mm_access {
	MM_TO_WRITE, /* creates folders; follows symlinks owned by root or store-user */
	MM_TO_DELETE, /* creates nothing, and follows no link */
};

/* The folders on the way to a job's. */
enum mm_store_level { MM_USER_FOLDER, MM_BUCKET_FOLDER, MM_JOB_FOLDER };

/* These return a descriptor, which the caller closes. */
int mm_store_open_top(const struct mm_store *store, enum mm_access access, struct mm_error *error);
int mm_store_open(const struct mm_store *store, struct mm_job_key key, enum mm_store_level level,
		  enum mm_access access, struct mm_error *error);
int mm_store_open_job(const struct mm_store *store, struct mm_job_key key, enum mm_access access,
		      struct mm_error *error);

/* Open a subfolder and close `parent_fd`; fails if that is -1. `mode` is for a new folder. */
int mm_store_descend(int parent_fd, const char *name, enum mm_access access, mode_t mode);

/* The time by the clock that dates the store's files, which may not be ours. Touches a folder. */
uint64_t mm_store_time(const struct mm_store *store);

/* After a failure to read: whether the file has gone or is another user's, and so is no loss. */
bool mm_store_is_absent(int errnum);

/* For readdir. Takes over the descriptor; NULL for -1. */
DIR *mm_store_list(int fd);

/* Let that user, and no other but its owner, read the file or folder. Sets errno on failure. */
int mm_store_set_reader(int fd, uint64_t uid, bool is_folder);

/* Give the job's owner read access to their folder, if `writer`, root or store-user owns it. */
int mm_store_grant_read(const struct mm_store *store, struct mm_job_key key, uid_t writer,
			struct mm_error *error);

#endif
