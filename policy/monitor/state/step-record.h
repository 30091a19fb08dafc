/* Entering a step and its tasks in the node's record. */
#ifndef MM_MONITOR_STATE_STEP_RECORD_H
#define MM_MONITOR_STATE_STEP_RECORD_H

#include "monitor/sample/sample.h"

/* The request that would just hold it and its largest task; 0 if no limit is a share of that. */
uint64_t mm_step_least_request_bytes(const struct mm_step_sample *step);

/* Also makes the step's peak and the job's agree. */
void mm_step_record_add(struct mm_step_sample *step, bool is_running, struct mm_peak *job_peak,
			struct mm_node_record *record);

#endif
