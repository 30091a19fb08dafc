/* The plugin in the extern step, which lasts as long as the job and holds its ssh sessions. */
#ifndef MM_SPANK_EXTERN_H
#define MM_SPANK_EXTERN_H

#include "config/site.h"

#include <slurm/spank.h>

void mm_extern_prepare(spank_t spank, struct mm_arguments settings);

/* Slurm has written its limits. */
void mm_extern_start(void);

void mm_extern_finish(void);

#endif
