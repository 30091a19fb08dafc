/* What the job's environment says. Users can forge all of it. */
#ifndef MM_SPANK_ENVIRONMENT_H
#define MM_SPANK_ENVIRONMENT_H

#include "ipc/protocol.h"

#include <slurm/spank.h>
#include <stdbool.h>

/* Values from the job's environment and arguments. They affect its advice, but never a limit. */

/* After mm_identity_read. The strings are static. */
void mm_hints_read(spank_t spank, uint32_t step_id, struct mm_message *start);

/* What a task's environment says of its job, so that the summary needs no call to slurmctld. */

/* Before the tasks are forked: whether their facts will do until the job ends. */
bool mm_facts_will_suffice(spank_t spank, const struct mm_message *start);

/* In task_init, since Slurm sets some of the variables only there. The strings are static. */
struct mm_message mm_facts_read(spank_t spank, const struct mm_message *start);

#endif
