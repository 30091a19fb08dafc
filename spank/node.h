/* The plugin inside slurmstepd, in the order of its hooks. */
#ifndef MM_SPANK_NODE_H
#define MM_SPANK_NODE_H

#include "config/site.h"

#include <slurm/spank.h>
#include <stdbool.h>

/* Still root, and with no stderr yet: read the options and reach the monitor. */
void mm_node_prepare(spank_t spank, struct mm_arguments settings);

/* Slurm has written its limits and no task is forked: wait for ours. */
void mm_node_start(void);

void mm_node_task_forked(spank_t spank);

bool mm_node_is_refused(spank_t spank);

void mm_node_task_exited(spank_t spank);

void mm_node_finish(void);

#endif
