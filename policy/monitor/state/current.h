/* What the job uses now, and its commands: the part of a record that `watch` shows. */
#ifndef MM_MONITOR_STATE_CURRENT_H
#define MM_MONITOR_STATE_CURRENT_H

#include "monitor/state/state.h"

/* The record must have its peak and end_time, and room for MM_MAX_COMMANDS. */
void mm_current_add(const struct mm_state *state, struct mm_node_record *record);

#endif
