/*
 * Identifies our own files in a job's folder. The store may be a folder that has other uses, so a
 * matching path alone does not prove that a file is ours.
 */
#ifndef MM_STORE_OWN_FILES_H
#define MM_STORE_OWN_FILES_H

#include "store/layout.h"

#include <dirent.h>

struct mm_job_folder {
	DIR *entries;
	struct mm_job_key key;
	uid_t writer; /* the owner of our files, which differs if root is squashed */
};

/* Disk usage, as by du, of files with our owner and names; 0 if there are none. Opens no file. */
uint64_t mm_own_files_disk_usage(const struct mm_job_folder *folder);

/* Delete this job's records, their temporary files, and our symlinks. Returns how many. */
size_t mm_own_files_delete(const struct mm_job_folder *folder);

void mm_own_files_delete_locks(const struct mm_job_folder *folder);

#endif
