/* The current use of a job, over its nodes. */
#ifndef MM_RECORD_WATCH_H
#define MM_RECORD_WATCH_H

#include "record/job.h"

#include <stdio.h>

/* The node's memory.max or, if it has none, its request; or MM_UNLIMITED. */
uint64_t mm_node_limit_bytes(const struct mm_node_record *node);

/* The node that is nearest to its limit. */
const struct mm_node_record *mm_job_fullest_node(const struct mm_job_record *job);

/* From now until it reaches its limit, if it keeps growing as it did; else MM_UNKNOWN. */
uint64_t mm_node_seconds_left(const struct mm_node_record *node, uint64_t now_time);

/* The line of `mem-model watch --json`. `now_time` is the Unix time. */
void mm_job_write_watch(const struct mm_job_record *job, uint64_t now_time, FILE *out);

#endif
