/* The plugin inside sbatch, salloc and srun. */
#ifndef MM_SPANK_SUBMIT_H
#define MM_SPANK_SUBMIT_H

#include "config/site.h"

#include <slurm/spank.h>

/* Before options are read. */
void mm_submit_begin(struct mm_arguments settings);

void mm_submit_options_read(void);

/* srun is about to launch its step. */
void mm_submit_step(spank_t spank);

#endif
