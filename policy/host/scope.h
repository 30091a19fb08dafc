/* Having systemd delegate a cgroup to us. It removes the cgroup when the last process has left. */
#ifndef MM_HOST_SCOPE_H
#define MM_HOST_SCOPE_H

#include "cgroup/tree.h"

/* The slice nearest to this cgroup in which the caller's systemd can make a scope. */
void mm_scope_find_slice(const char *own, char slice[MM_CGROUP_PATH_SIZE]);

/* Move the caller to a new scope, whose cgroup is `path`: SLICE/NAME.scope. This waits. */
int mm_scope_enter(const char *path, uint64_t max_tasks, struct mm_error *error);

#endif
