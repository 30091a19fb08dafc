/* The node's record as it stands, running steps included. */
#ifndef MM_MONITOR_STATE_SNAPSHOT_H
#define MM_MONITOR_STATE_SNAPSHOT_H

#include "monitor/state/state.h"

/* The caller releases it. */
int mm_snapshot(struct mm_state *state, struct mm_node_record *record);

/* Give a new finding's remedy the request that the summary would advise if the job ended now. */
void mm_snapshot_advise(struct mm_state *state, struct mm_finding *finding);

#endif
