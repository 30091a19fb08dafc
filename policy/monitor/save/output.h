/* Writing the file that --mem-model-output names. */
#ifndef MM_MONITOR_SAVE_OUTPUT_H
#define MM_MONITOR_SAVE_OUTPUT_H

#include "monitor/state/job.h"
#include "monitor/state/step.h"
#include "record/job.h"

/* Become the job's owner for good, then write the file. For a subprocess only. */
int mm_output_write(const struct mm_output *output, const struct mm_job_record *job,
		    const char *node, struct mm_error *error);

/* We stop waiting for the store this long before a step's deadline, to write the file in time. */
#define MM_LATE_OUTPUT_MS 1500

/* If the store is late: write it from this node's record, in a worker, and clear its pattern. */
void mm_output_write_late(struct mm_job *job, struct mm_output *output);

#endif
