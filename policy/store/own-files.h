/*
 * Telling our files in a job's folder from anyone else's. `store` may name a folder that is in
 * other use, so a path that looks like ours proves nothing.
 */
#ifndef MM_STORE_OWN_FILES_H
#define MM_STORE_OWN_FILES_H

#include "store/layout.h"

#include <dirent.h>

struct mm_job_folder {
	DIR *entries;
	struct mm_job_key key;
	uid_t writer; /* whose our files are, if the file system maps root to someone else */
};

/* As du would, but only what has our owner and names. 0 if nothing has. Reads no file. */
uint64_t mm_own_files_disk_usage(const struct mm_job_folder *folder);

/* Delete the records of this very job, their drafts, and our links. Returns how many. */
size_t mm_own_files_delete(const struct mm_job_folder *folder);

/* Of those, only the seats. */
void mm_own_locks_delete(const struct mm_job_folder *folder);

#endif
