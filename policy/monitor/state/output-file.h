/* The file that --mem-model-output names, and who is to own it. */
#ifndef MM_MONITOR_STATE_OUTPUT_FILE_H
#define MM_MONITOR_STATE_OUTPUT_FILE_H

#include "core/filename.h"
#include "ipc/protocol.h"

#include <limits.h>

struct mm_output {
	char pattern[MM_FILENAME_MAX_LENGTH + 1]; /* empty if there is nothing to write */
	char directory[PATH_MAX];
	char groups[MM_GROUPS_SIZE];
	uint64_t gid;
	uint64_t umask;
};

void mm_output_set(struct mm_output *output, const char *pattern, const struct mm_message *start);

#endif
