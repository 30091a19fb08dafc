/* The file that --mem-model-output names. */
#ifndef MM_MONITOR_SAVE_OUTPUT_H
#define MM_MONITOR_SAVE_OUTPUT_H

#include "core/filename.h"
#include "ipc/protocol.h"
#include "record/job.h"

#include <limits.h>

struct mm_output {
	char pattern[MM_FILENAME_MAX_LENGTH + 1]; /* empty if there is nothing to write */
	char directory[PATH_MAX];
	char groups[MM_GROUPS_SIZE];
	uint64_t gid;
	uint64_t umask;
};

void mm_output_set(struct mm_output *output, const char *pattern, const struct mm_message *start);

/* Become the job's owner for good, then write the file. For a child process only. */
int mm_output_write(const struct mm_output *output, const struct mm_job_record *job,
		    const char *node, struct mm_error *error);

#endif
