/* Writing the file that --mem-model-output names. */
#ifndef MM_MONITOR_SAVE_OUTPUT_H
#define MM_MONITOR_SAVE_OUTPUT_H

#include "monitor/state/output-file.h"
#include "record/job.h"

/* Become the job's owner for good, then write the file. For a subprocess only. */
int mm_output_write(const struct mm_output *output, const struct mm_job_record *job,
		    const char *node, struct mm_error *error);

#endif
