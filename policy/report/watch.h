/* What `mem-model watch` says of a job. `now_time` is the Unix time, for the age of its figures. */
#ifndef MM_REPORT_WATCH_H
#define MM_REPORT_WATCH_H

#include "record/job.h"

#include <stdio.h>

/* Several lines, with the timeline if `with_chart`. */
void mm_report_watch(const struct mm_job_record *job, uint64_t now_time, bool with_chart,
		     FILE *out);

/* One line that begins with the time of day, for a log. */
void mm_report_watch_line(const struct mm_job_record *job, uint64_t now_time, FILE *out);

#endif
