/* Listing a job's findings. */
#ifndef MM_REPORT_FINDINGS_H
#define MM_REPORT_FINDINGS_H

#include "record/job.h"

#include <stdio.h>

/* A job's own output has some findings already, and must stay short. */
enum mm_audience { MM_FOR_OUTPUT, MM_FOR_FULL_OUTPUT, MM_FOR_READER };

/* Those of one step, or all if `step` is NULL. Where some may be left out, kills come first. */
void mm_report_findings(const struct mm_job_record *job, const char *step,
			enum mm_audience audience, FILE *out);

/* Print each line of the text, indented. */
void mm_report_lines(const char *lines, int indent, FILE *out);

#endif
