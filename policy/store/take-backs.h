/* How much memory this node has taken back since it booted, in a file that outlasts the jobs. */
#ifndef MM_STORE_TAKE_BACKS_H
#define MM_STORE_TAKE_BACKS_H

#include "store/live.h"

#define MM_TAKE_BACKS_PATH MM_LIVE_DIR "/.taken-back"

struct mm_take_backs {
	uint64_t jobs;
	uint64_t bytes;
};

/* Count one job. It takes no lock, so a monitor may call it. Returns -1 with errno set. */
int mm_take_backs_add(const char *path, uint64_t borrowed_bytes);

/* Zeros if there is no file. */
struct mm_take_backs mm_take_backs_read(const char *path);

#endif
