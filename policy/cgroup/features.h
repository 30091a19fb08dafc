/* What this kernel's cgroups can do, found by reading alone and as any user. */
#ifndef MM_CGROUP_FEATURES_H
#define MM_CGROUP_FEATURES_H

#include <stdbool.h>

struct mm_cgroup_features {
	bool is_v2;
	bool has_memory;
	bool has_memory_cgroup; /* a cgroup that uses the controller; without one the rest is
				   unknown */
	bool has_peak;
	bool can_reset_peak;
	bool has_pressure;
	bool counts_swap;
};

struct mm_cgroup_features mm_cgroup_features(void);

#endif
