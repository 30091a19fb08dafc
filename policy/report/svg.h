/* A job's summary, timeline and ranks as one SVG document. */
#ifndef MM_REPORT_SVG_H
#define MM_REPORT_SVG_H

#include "record/job.h"

#include <stdio.h>

/* Fails only for lack of memory. */
int mm_report_svg(const struct mm_job_record *job, FILE *out);

#endif
