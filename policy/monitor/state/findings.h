/* Keeping a few findings of each kind in the node's record, so that no kind crowds out another. */
#ifndef MM_MONITOR_STATE_FINDINGS_H
#define MM_MONITOR_STATE_FINDINGS_H

#include "core/growth.h"
#include "record/node.h"

/* In place of a finding's index. */
#define MM_NO_FINDING MM_MAX_FINDINGS

/* Returns its index, or MM_NO_FINDING if there are enough of its kind. */
size_t mm_findings_add(struct mm_node_record *record, const struct mm_finding *finding);

/* A step gets one `growth` finding at most. */
bool mm_findings_have_room_for_growth(const struct mm_node_record *record, const char *step,
				      enum mm_growth_trigger occasion);

#endif
