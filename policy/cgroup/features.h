/* Detects the kernel's cgroup features. Read-only, and needs no privileges. */
#ifndef MM_CGROUP_FEATURES_H
#define MM_CGROUP_FEATURES_H

#include <stdbool.h>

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

#endif
