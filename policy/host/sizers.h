/*
 * Finds a process that takes its size from the job's request or limit. It opens scripts and may
 * block: use a subprocess that runs as the job's owner.
 */
#ifndef MM_HOST_SIZERS_H
#define MM_HOST_SIZERS_H

#include "measure/commands.h"
#include "measure/per-command.h"

/* `readers` are the pids that have read a limit of the job, whether or not they belong to it. */
struct mm_sizer mm_sizer_find(const struct mm_processes *processes, const uint64_t *readers,
			      size_t reader_count);

#endif
