/* A list of jobs: a folder at the top of the store, with a symlink JOB.UID.CLUSTER for each. */
#ifndef MM_STORE_JOB_LIST_H
#define MM_STORE_JOB_LIST_H

#include "store/layout.h"

#include <sys/stat.h>

struct mm_job_list {
	const struct mm_store *store;
	const char *folder;
};

/* A job that is already listed keeps its link, and so its time. */
int mm_job_list_add(struct mm_job_list list, struct mm_job_key key, struct mm_error *error);
void mm_job_list_remove(struct mm_job_list list, struct mm_job_key key);

/* lstat of the job's link. */
int mm_job_list_stat(struct mm_job_list list, struct mm_job_key key, struct stat *status);

/* Goes on while `visit` returns true. */
int mm_job_list_each(struct mm_job_list list, bool (*visit)(struct mm_job_key key, void *data),
		     void *data, struct mm_error *error);

#endif
