/*
 * The live figures of the jobs that run on this node: a file for each in MM_LIVE_DIR/UID, which
 * only root and that user can list. It is a struct and not JSON, since it is rewritten every
 * second.
 */
#ifndef MM_STORE_LIVE_H
#define MM_STORE_LIVE_H

#include "record/attempts.h"

#define MM_LIVE_DIR "/run/mem-model-live"

/* A reader that finds two different times has met a write. */
struct mm_live {
	uint64_t written_ms; /* by the monotonic clock */
	char layout[32];
	struct mm_node_record record; /* its only lists are those below */
	struct mm_command commands[MM_MAX_COMMANDS];
	struct mm_trace trace;
	struct mm_current_profiles profiles;
	uint64_t written_again_ms;
};

/* Returns a descriptor, or -1. */
int mm_live_create(const char *name, uint64_t uid);

/* Sets the layout and the times, and clears the record's pointers. */
void mm_live_write(int fd, struct mm_live *live);

/*
 * Add a record for each file that the caller may read, without merging them. Leaves out those of
 * monitors that have died, and of other releases.
 */
int mm_live_load(struct mm_attempts *records);

#endif
