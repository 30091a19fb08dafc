/* The variables that make a step's processes load the heap library. */
#ifndef MM_SPANK_PRELOAD_H
#define MM_SPANK_PRELOAD_H

#include <slurm/spank.h>

/* `folder` is the monitor's. With NULL, remove what the step inherited from a profiled job. */
void mm_preload_set(spank_t spank, const char *folder);

#endif
