/* The plugin in any step but the extern one, in the order of its hooks. */
#ifndef MM_SPANK_NODE_H
#define MM_SPANK_NODE_H

#include "config/site.h"

#include <slurm/spank.h>

/* Read the options and connect to the monitor. Runs as root, before the step has a stderr. */
void mm_node_prepare(spank_t spank, struct mm_arguments settings);

/* Wait for the monitor to set its limits. Slurm has written its own, and forked no task yet. */
void mm_node_start(spank_t spank);

void mm_node_task_forked(spank_t spank);

/* In the task, before it becomes the user. */
void mm_node_init_task_as_root(void);

/* In the task, before it runs. Fails if the step was refused. */
int mm_node_init_task(spank_t spank);

void mm_node_task_exited(spank_t spank);

void mm_node_finish(void);

#endif
