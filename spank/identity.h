/* What slurmstepd itself knows of the job and the step. None of it comes from the user. */
#ifndef MM_SPANK_IDENTITY_H
#define MM_SPANK_IDENTITY_H

#include "monitor/protocol.h"

#include <slurm/spank.h>

/* The START message's ids, counts, requests and names. */
void mm_identity_read(spank_t spank, uint32_t step_id, struct mm_message *start);

/* Its directory and umask. For user_init, when slurmstepd has taken on the job's. */
void mm_identity_read_surroundings(struct mm_message *start);

#endif
