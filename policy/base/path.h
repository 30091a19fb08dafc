/*
 * Paths, and the patterns of --mem-model-output, which are those of Slurm's --output that suit a
 * job. Nothing here touches a file.
 */
#ifndef MM_BASE_PATH_H
#define MM_BASE_PATH_H

#include "base/log.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MM_FILENAME_MAX_LENGTH 1024

/* Resolve `path` against `directory`, and remove ".", ".." and doubled slashes. */
void mm_path_resolve(const char *directory, const char *path, char resolved[PATH_MAX]);

struct mm_filename_values {
	uint64_t job_id; /* %j */
	uint64_t array_job_id; /* %A; MM_UNKNOWN outside an array */
	uint64_t array_task_id; /* %a; likewise */
	const char *job_name; /* %x */
	const char *user; /* %u */
	const char *node; /* %N */
};

int mm_filename_check(const char *pattern, struct mm_error *error);

int mm_filename_expand(const char *pattern, const struct mm_filename_values *values, char *path,
		       size_t size, struct mm_error *error);

/* A batch script's output files, as flags. */
enum { MM_STDOUT = 1, MM_STDERR = 2 };

/* Whether this value of --output gives each member of an array a file of its own. */
bool mm_filename_names_member(const char *pattern);

/* Where an attempt's output is kept when the job is retried. False if that does not fit. */
bool mm_filename_of_attempt(const char *path, uint64_t attempt, char *saved, size_t size);

#endif
