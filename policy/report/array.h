/* Reports on a whole array. The runs are its members, sorted by mm_runs_sort_unique. */
#ifndef MM_REPORT_ARRAY_H
#define MM_REPORT_ARRAY_H

#include "sizing/past-jobs.h"

#include <stdio.h>

/* Takes the job's id twice. */
#define MM_FIXED_LIMIT_NOTE \
	"job %s hit a limit other than its request, so more memory alone will not help; see " \
	"mem-model report %s"

/* How many fitted, the spread of their peaks, and how to rerun those that were killed. */
void mm_report_roll_up(const struct mm_runs *members, FILE *out);

/* If few members need much more than the rest: which, and how to submit them separately. */
void mm_report_split(const struct mm_runs *members, const struct mm_past_job *model, FILE *out);

#endif
