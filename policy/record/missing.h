/* Which of a job's nodes have not reported. */
#ifndef MM_RECORD_MISSING_H
#define MM_RECORD_MISSING_H

#include "record/job.h"

/* Visit nodes with no record, or with a step running at their last save. False if unknown. */
bool mm_each_missing_node(const struct mm_job_record *job,
			  void (*visit)(const char *name, void *data), void *data);

#endif
