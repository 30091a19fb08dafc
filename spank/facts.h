/* What a task's environment says of its job, so that the summary needs no call to slurmctld. */
#ifndef MM_SPANK_FACTS_H
#define MM_SPANK_FACTS_H

#include "ipc/protocol.h"

#include <slurm/spank.h>
#include <stdbool.h>

/* Before the tasks are forked: whether their facts will do until the job ends. */
bool mm_facts_will_suffice(spank_t spank, const struct mm_message *start);

/* In task_init, since Slurm sets some of the variables only there. The strings are static. */
struct mm_message mm_facts_read(spank_t spank, const struct mm_message *start);

#endif
