/* Values from the job's environment and arguments. They affect its advice, but never a limit. */
#ifndef MM_SPANK_HINTS_H
#define MM_SPANK_HINTS_H

#include "ipc/protocol.h"

#include <slurm/spank.h>

/* After mm_identity_read. The strings are static. */
void mm_hints_read(spank_t spank, uint32_t step_id, struct mm_message *start);

#endif
