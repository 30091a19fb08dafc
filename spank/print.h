/* The plugin's lines for the user and for the admin. */
#ifndef MM_SPANK_PRINT_H
#define MM_SPANK_PRINT_H

#include "base/log.h"
#include "cgroup/file.h"

/*
 * Wait, for a bounded time, while the job has no memory for a write; `job` may be NULL. The monitor
 * checks that too, but on a busy node its lines may arrive after the job has reached its limit.
 */
void mm_print_await_memory(struct mm_free_memory *job);

/* Print each line, scrubbed and after "mem-model: ", on the user's stderr. */
void mm_print_to_user(const char *lines);

/* To our log, and to slurmd's, which a node has even without syslog. */
void mm_print_to_admin(enum mm_log_level level, const char *line);

#endif
