/* The monitor's one poll loop, and its watchdog. */
#ifndef MM_MONITOR_LOOP_H
#define MM_MONITOR_LOOP_H

#include "monitor/save/queue.h"

/*
 * A stopped monitor would leave its job throttled at memory.high, and never end. So a timer sends
 * it SIGCONT whenever it has not run for two seconds. This starts or restarts that, cheaply.
 */
void mm_watchdog_reset(void);

/* Returns when the job is over and its record is saved. */
void mm_loop_run(struct mm_job *job, struct mm_save_queue *saves, int listener);

#endif
