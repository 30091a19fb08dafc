/* The node's record as it stands, running steps included. */
#ifndef MM_MONITOR_STATE_SNAPSHOT_H
#define MM_MONITOR_STATE_SNAPSHOT_H

#include "monitor/sample/sample.h"
#include "monitor/state/state.h"

/*
 * Add what `watch` shows: the job's use now, and its commands. The record must have its peak and
 * end_time, and room for MM_MAX_COMMANDS.
 */
void mm_snapshot_add_current(const struct mm_state *state, struct mm_node_record *record);

/* The request that would just hold the step and its tasks; 0 if no limit is a share of that. */
uint64_t mm_snapshot_step_request_bytes(const struct mm_step_sample *step);

/* Add the step and its tasks to the record, and make its peak and the job's agree. */
void mm_snapshot_add_step(struct mm_step_sample *step, bool is_running, struct mm_peak *job_peak,
			  struct mm_node_record *record);

/* The caller releases it. */
int mm_snapshot(struct mm_state *state, struct mm_node_record *record);

/* Give a new finding's remedy the request that the summary would advise if the job ended now. */
void mm_snapshot_advise(struct mm_state *state, struct mm_finding *finding);

#endif
