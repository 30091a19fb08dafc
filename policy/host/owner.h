/* Switching to the job owner's uid and groups. */
#ifndef MM_HOST_OWNER_H
#define MM_HOST_OWNER_H

#include <stdint.h>

#define MM_GROUPS_SIZE 8192

/* Drop root permanently. `groups` is a comma-separated list of gids. Only for a child process. */
int mm_drop_privileges(uint64_t uid, uint64_t gid, const char *groups);

#endif
