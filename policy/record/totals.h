/*
 * Questions about a job over all its nodes: which are missing, one step's total, the current use.
 */
#ifndef MM_RECORD_TOTALS_H
#define MM_RECORD_TOTALS_H

#include "record/job.h"

#include <stdio.h>

struct json_object;

/* Visit nodes with no record, or with a step running at their last save. False if unknown. */
bool mm_each_missing_node(const struct mm_job_record *job,
			  void (*visit)(const char *name, void *data), void *data);

/* One step of a job, over all its nodes. */
struct mm_step_total {
	struct mm_step_record highest;
	const struct mm_node_record *highest_node; /* NULL if no node has the step */
	uint64_t node_count;
	uint64_t oom_kills;
};

struct mm_step_total mm_step_total_of(const struct mm_job_record *job, const char *step);

/* Drop all other steps and their tasks from the nodes' lists. The job's own figures stay. */
void mm_job_narrow_to(struct mm_job_record *job, const char *step);

/* The node's memory.max or, if it has none, the request that it may use; or MM_UNLIMITED. */
uint64_t mm_node_limit_bytes(const struct mm_node_record *node);

/* The node that is nearest to its limit. */
const struct mm_node_record *mm_job_fullest_node(const struct mm_job_record *job);

/* From now until it reaches its limit, if it keeps growing as it did; else MM_UNKNOWN. */
uint64_t mm_node_seconds_left(const struct mm_node_record *node, uint64_t now_time);

/* Add whether its borrowed memory was taken back, and how much. */
void mm_job_write_take_back(const struct mm_job_record *job, struct json_object *object);

/* The line of `mem-model watch --json`. `now_time` is the Unix time. */
void mm_job_write_watch(const struct mm_job_record *job, uint64_t now_time, FILE *out);

#endif
