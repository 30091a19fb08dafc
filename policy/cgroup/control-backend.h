/*
 * What control.c needs from a back end, which also defines mm_cgroup_create. configure picks
 * control-libcgroup.c or control-files.c.
 */
#ifndef MM_CGROUP_CONTROL_BACKEND_H
#define MM_CGROUP_CONTROL_BACKEND_H

#include "cgroup/control.h"

/* On failure these give only the cause; control.c adds what was attempted. */
int mm_backend_write(const char *path, const char *file, const char *value, struct mm_error *cause);
int mm_backend_attach(const char *path, pid_t pid, struct mm_error *cause);

#endif
