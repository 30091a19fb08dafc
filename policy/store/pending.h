/*
 * Lists of jobs. Each is a folder at the top of the store, with a symlink [LABEL:]JOB.UID.CLUSTER
 * for each job.
 *
 * One of them, .owed, has the pending jobs, which pruning keeps: those that run, or whose token is
 * owed. A job is on it from its lead node's first save.
 */
#ifndef MM_STORE_PENDING_H
#define MM_STORE_PENDING_H

#include "store/folders.h"

#include <sys/stat.h>

struct mm_job_links {
	const struct mm_store *store;
	const char *folder;
	char label[48]; /* may be empty, and has no dot; a job can be listed once with each */
};

/* Returns a descriptor of the folder, or -1. */
int mm_job_links_open(struct mm_job_links list, enum mm_access access);

/* A job that is already listed keeps its link, and so its time. */
int mm_job_links_add(struct mm_job_links list, struct mm_job_key key, struct mm_error *error);

/* If several processes try at once, this is true for one of them. */
bool mm_job_links_remove(struct mm_job_links list, struct mm_job_key key);

/* lstat of the job's link. */
int mm_job_links_stat(struct mm_job_links list, struct mm_job_key key, struct stat *status);

/* Visit every link while `visit` returns true. It gets the list with that link's label. */
int mm_job_links_each(struct mm_job_links list,
		      bool (*visit)(struct mm_job_links list, struct mm_job_key key, void *data),
		      void *data, struct mm_error *error);

struct mm_job_links mm_pending_list(const struct mm_store *store);
int mm_pending_add(const struct mm_store *store, struct mm_job_key key, struct mm_error *error);
void mm_pending_remove(const struct mm_store *store, struct mm_job_key key);

/* Also true on an error. */
bool mm_is_pending(const struct mm_store *store, struct mm_job_key key);

/* The owner of the pending folder, and so of our files on this file system. */
uid_t mm_pending_owner(const struct mm_store *store);

#endif
