/*
 * A short job under the site's default that succeeds and gets no token ends as soon as its record
 * is saved. slurmctld is asked afterwards, and the record is saved again, this time to the disk.
 * This is only for jobs whose summary does not depend on that answer.
 */
#ifndef MM_MONITOR_SAVE_QUICK_END_H
#define MM_MONITOR_SAVE_QUICK_END_H

#include "monitor/state/job.h"

/* At each routine tick. */
void mm_quick_end_watch(struct mm_job *job);

/* The job's final step has ended. If the job qualifies, put off the query of slurmctld. */
void mm_quick_end_consider(struct mm_job *job, const struct mm_step *step);

#endif
