/*
 * The timeline and the ranks in plain ASCII. With "mem-model: " before it, a line fits 80 columns.
 */
#ifndef MM_REPORT_CHARTS_H
#define MM_REPORT_CHARTS_H

#include "record/job.h"

#include <stdio.h>

void mm_report_charts(const struct mm_job_record *job, FILE *out);

/* The first of them alone. */
void mm_report_timeline(const struct mm_job_record *job, FILE *out);

#endif
