/* The profiler of a job with profile=heap: a process that runs as its owner. No call blocks. */
#ifndef MM_MONITOR_ACT_PROFILER_H
#define MM_MONITOR_ACT_PROFILER_H

#include "ipc/profiler.h"
#include "monitor/state/job.h"

/* Before a step's tasks run. Does nothing if it runs already. */
int mm_profiler_start(struct mm_job *job, struct mm_error *error);

/* Does nothing unless it runs. */
void mm_profiler_ask(struct mm_profiler *profiler, const struct mm_profiler_request *request);

/* The next reply, or NULL. Its profiles are scrubbed. Stops a profiler that has failed or hangs. */
const struct mm_profiler_reply *mm_profiler_receive(struct mm_profiler *profiler, size_t *count);

/* This one waits for it to exit, for a second at most. */
void mm_profiler_stop(struct mm_profiler *profiler);

#endif
