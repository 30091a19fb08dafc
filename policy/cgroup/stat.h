/* What memory.stat says about need and cache. */
#ifndef MM_CGROUP_STAT_H
#define MM_CGROUP_STAT_H

#include "core/peak.h"

/* Fill in the sample's items and its totals of faults and reclaim. */
void mm_stat_parse(const char *text, uint64_t swap_current_bytes, uint64_t page_bytes,
		   struct mm_sample *sample);

/* The same from the files of that cgroup, for a caller that keeps none open. */
int mm_stat_read(const char *cgroup, struct mm_sample *sample);

#endif
