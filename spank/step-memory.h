/* Telling the nodes that srun has a memory option, and whether that follows the job's request. */
#ifndef MM_SPANK_STEP_MEMORY_H
#define MM_SPANK_STEP_MEMORY_H

#include <slurm/spank.h>
#include <stdbool.h>

/* In the batch step: let srun find Slurm's copy of the script. */
void mm_step_memory_name_script(spank_t spank);

/* In srun, once it has read its options. False if it has no such option. */
bool mm_step_memory_export(void);

#endif
