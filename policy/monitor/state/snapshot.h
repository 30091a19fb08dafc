/* The node's record as it stands, running steps included. */
#ifndef MM_MONITOR_STATE_SNAPSHOT_H
#define MM_MONITOR_STATE_SNAPSHOT_H

#include "monitor/sample/sample.h"
#include "monitor/state/state.h"

/* What the job uses now, and its commands: the part of a record that `watch` shows. */

/* The record must have its peak and end_time, and room for MM_MAX_COMMANDS. */
void mm_snapshot_add_current(const struct mm_state *state, struct mm_node_record *record);

/* Entering a step and its tasks in the node's record. */

/* The request that would just hold it and its largest task; 0 if no limit is a share of that. */
uint64_t mm_snapshot_step_request_bytes(const struct mm_step_sample *step);

/* Also makes the step's peak and the job's agree. */
void mm_snapshot_add_step(struct mm_step_sample *step, bool is_running, struct mm_peak *job_peak,
			  struct mm_node_record *record);

/* The caller releases it. */
int mm_snapshot(struct mm_state *state, struct mm_node_record *record);

/* Give a new finding's remedy the request that the summary would advise if the job ended now. */
void mm_snapshot_advise(struct mm_state *state, struct mm_finding *finding);

#endif
