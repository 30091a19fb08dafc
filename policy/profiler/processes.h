/* The profiles of a job's processes, for the monitor's requests. */
#ifndef MM_PROFILER_PROCESSES_H
#define MM_PROFILER_PROCESSES_H

#include "ipc/profiler.h"
#include "measure/per-command.h"

/* Both return the number of profiles. This one reorders the processes. */
size_t mm_profile_running(struct mm_process_info *processes, size_t count,
			  const struct mm_profiler_request *request,
			  struct mm_profile profiles[MM_MAX_PROFILES]);

size_t mm_profile_victim(const struct mm_profiler_request *request, struct mm_profile *profile);

#endif
