/* After the job: publishing through slurmdbd what slurmctld was not given. */
#ifndef MM_MONITOR_SAVE_PUBLISH_LATE_H
#define MM_MONITOR_SAVE_PUBLISH_LATE_H

#include "accounting/token.h"
#include "monitor/state/job.h"

/* This blocks, so call it in a subprocess. `published` may be empty. */
void mm_publish_late(const struct mm_job *job, struct mm_token published, bool field_is_taken);

#endif
