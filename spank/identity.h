/* What slurmstepd itself knows of the job and the step. None of it comes from the user. */
#ifndef MM_SPANK_IDENTITY_H
#define MM_SPANK_IDENTITY_H

#include "ipc/protocol.h"

#include <slurm/spank.h>
#include <stdbool.h>

/* The START message's ids, counts, requests and names. */
void mm_identity_read(spank_t spank, uint32_t step_id, struct mm_message *start);

/* Whether none of Slurm's plugins on this node will put a task in a cgroup. */
bool mm_identity_has_no_cgroups(void);

#endif
