/* Records as JSON, one object per line. */
#ifndef MM_RECORD_FORMAT_H
#define MM_RECORD_FORMAT_H

#include "record/job.h"

#include <stdio.h>

/* The stored form: one node. Write errors show in the stream. */
void mm_node_record_write(const struct mm_node_record *record, FILE *out);

/* On success the caller releases the record. */
int mm_node_record_read(const char *text, struct mm_node_record *record, struct mm_error *error);

/* How much of a record to read. Each level includes the earlier ones; totals include steps. */
enum mm_depth { MM_TOTALS, MM_TASKS, MM_TIMELINES };

/* Truncate a stored record's text to that depth, to save parsing time. */
void mm_node_record_cut(char *text, enum mm_depth depth);

/* The public form: one attempt of a job. */
void mm_job_record_write(const struct mm_job_record *job, FILE *out);

#endif
