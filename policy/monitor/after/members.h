/* Sizing an array's queued members from those that have ended. */
#ifndef MM_MONITOR_AFTER_MEMBERS_H
#define MM_MONITOR_AFTER_MEMBERS_H

#include "monitor/state/job.h"
#include "record/job.h"

/* After this member has been added to the history. Waits, so call it in a subprocess. */
void mm_members_size(const struct mm_job *job, const struct mm_job_record *record);

#endif
