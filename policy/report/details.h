/* The lists of a full report. `most` bounds the lines printed; the rest are counted. */
#ifndef MM_REPORT_DETAILS_H
#define MM_REPORT_DETAILS_H

#include "record/job.h"

#include <stdio.h>

/* Each node, its steps and their tasks. */
void mm_report_details(const struct mm_job_record *job, size_t most, FILE *out);

/* The tasks of one step. */
void mm_report_tasks(const struct mm_node_record *node, const char *step, size_t most, FILE *out);

#endif
