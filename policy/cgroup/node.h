/* What this node's cgroups offer, and which jobs have one. Read-only, and needs no privileges. */
#ifndef MM_CGROUP_NODE_H
#define MM_CGROUP_NODE_H

#include <stdbool.h>
#include <stdint.h>

struct mm_cgroup_features {
	bool is_v2;
	bool has_memory;
	bool has_memory_cgroup; /* some cgroup uses the controller; if not, the rest is unknown */
	bool has_peak;
	bool can_reset_peak;
	bool has_pressure;
	bool counts_swap;
};

struct mm_cgroup_features mm_cgroup_features(void);

/*
 * Visits each of Slurm's job cgroups that has a process, with its id as from mm_cgroup_id. In a
 * container they may lie deeper than usual, so name one of them in `known_job`; or give NULL.
 */
void mm_cgroup_each_job(const char *known_job,
			void (*visit)(const char *path, uint64_t cgroup_id, void *data),
			void *data);

/*
 * Visits the cgroups of the node's services and sessions. It leaves out those that a memory.min or
 * memory.low protects, since memory.reclaim would ignore that.
 */
void mm_cgroup_each_service(const char *known_job, void (*visit)(const char *path, void *data),
			    void *data);

#endif
