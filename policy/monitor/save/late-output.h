/* Writing the file of --mem-model-output when the store does not answer in time. */
#ifndef MM_MONITOR_SAVE_LATE_OUTPUT_H
#define MM_MONITOR_SAVE_LATE_OUTPUT_H

#include "monitor/state/job.h"

/* How long before a step must be answered we stop waiting for the store, to write the file. */
#define MM_LATE_OUTPUT_MS 1500

/* Write it from this node's record alone, in a child, and clear its pattern. */
void mm_late_output_write(struct mm_job *job, struct mm_output *output);

#endif
