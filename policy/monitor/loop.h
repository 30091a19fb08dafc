/* The monitor's one poll loop. It touches only cgroup files and /run, so it never blocks. */
#ifndef MM_MONITOR_LOOP_H
#define MM_MONITOR_LOOP_H

#include "monitor/save/queue.h"

/* Returns when the job is over and its record is saved. */
void mm_loop_run(struct mm_job *job, struct mm_save_queue *saves, int listener);

#endif
