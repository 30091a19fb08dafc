/* The node's record as it stands, running steps included. */
#ifndef MM_MONITOR_STATE_SNAPSHOT_H
#define MM_MONITOR_STATE_SNAPSHOT_H

#include "monitor/state/state.h"

/* The caller releases it. */
int mm_snapshot(struct mm_state *state, struct mm_node_record *record);

/* What the job's summary would advise if it ended now. `kill` is not in its record yet, or NULL. */
struct mm_job_advice mm_snapshot_advice(struct mm_state *state, const struct mm_finding *kill);

#endif
