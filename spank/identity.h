/* What slurmstepd itself knows of the job and the step. None of it comes from the user. */
#ifndef MM_SPANK_IDENTITY_H
#define MM_SPANK_IDENTITY_H

#include "monitor/protocol.h"

#include <slurm/spank.h>

/* The START message's ids, counts, requests and names. */
void mm_identity_read(spank_t spank, uint32_t step_id, struct mm_message *start);

/*
 * Its directory and umask, which slurmstepd takes on during user_init. Call it from a thread: under
 * contain_spank the hook itself runs in a clone that may have lost the directory.
 */
void mm_identity_read_surroundings(struct mm_message *start);

#endif
