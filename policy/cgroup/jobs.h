/* Lists the jobs that have a cgroup of Slurm's on this node. */
#ifndef MM_CGROUP_JOBS_H
#define MM_CGROUP_JOBS_H

#include <stdint.h>

/* Visits each that has a process, with its id as from mm_cgroup_id. */
void mm_cgroup_each_job(void (*visit)(uint64_t cgroup_id, void *data), void *data);

#endif
