/* Lists the user's processes in a cgroup tree. Too slow for the monitor's main loop. */
#ifndef MM_CGROUP_MEMBERS_H
#define MM_CGROUP_MEMBERS_H

#include <stdbool.h>
#include <stdint.h>

/* Leaves out slurmstepd, and cgroups more than 32 levels down. */
void mm_cgroup_each_process(const char *path, void (*visit)(uint64_t pid, void *data), void *data);

/* Whether the job's extern step holds an ssh session. That step is small, so this is quick. */
bool mm_cgroup_has_session(const char *job_path);

/* Whether hugetlbfs pages count towards memory.current and its limits on this node. */
bool mm_cgroup_charges_hugetlb(void);

#endif
