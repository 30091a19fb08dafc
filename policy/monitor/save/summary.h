/* Which step's end prints the job's summary, on which node, and at which level. */
#ifndef MM_MONITOR_SAVE_SUMMARY_H
#define MM_MONITOR_SAVE_SUMMARY_H

#include "monitor/state/job.h"
#include "record/job.h"

#include <stdio.h>

/* How many lines of steps and tasks a job's own output gets. */
#define MM_MAX_DETAIL_LINES 100

/* MM_REPORT_NONE unless this step's end may print the summary. */
enum mm_report_level mm_summary_level(const struct mm_step *step);

void mm_summary_print(const struct mm_job_record *job, enum mm_report_level level,
		      bool has_step_line, FILE *out);

enum mm_save_result { MM_SAVED, MM_SAVE_IS_LATE, MM_SAVE_FAILED };

/* Have the step print a summary from this node's record alone, and what became of the save. */
void mm_summary_send_without_store(struct mm_job *job, const struct mm_step *step,
				   enum mm_save_result result);

#endif
