/*
 * What the job's environment and arguments say. Users can forge all of it. Hints affect the job's
 * advice, but never a limit. Facts describe the job, so that its summary needs no call to
 * slurmctld.
 */
#ifndef MM_SPANK_ENVIRONMENT_H
#define MM_SPANK_ENVIRONMENT_H

#include "ipc/protocol.h"

#include <slurm/spank.h>
#include <stdbool.h>

/* After mm_identity_read. The strings are static. */
void mm_environment_read_hints(spank_t spank, uint32_t step_id, struct mm_message *start);

/* Before the tasks are forked: whether their facts will do until the job ends. */
bool mm_environment_has_facts(spank_t spank, const struct mm_message *start);

/* In task_init, since Slurm sets some of the variables only there. The strings are static. */
struct mm_message mm_environment_read_facts(spank_t spank, const struct mm_message *start);

/* Have the tasks load the heap library. `folder` is the monitor's; with NULL, they do not. */
void mm_environment_preload(spank_t spank, const char *folder);

#endif
