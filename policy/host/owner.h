/* The job's owner, as Slurm names them. */
#ifndef MM_HOST_OWNER_H
#define MM_HOST_OWNER_H

#include <stdint.h>

#define MM_GROUPS_SIZE 8192

/* Give up root for good. `groups` is ids with commas between. For a child process only. */
int mm_become(uint64_t uid, uint64_t gid, const char *groups);

#endif
