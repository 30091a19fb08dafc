/*
 * A stopped monitor would leave its job throttled at memory.high, and never end. So a timer sends
 * it SIGCONT whenever it has not run for two seconds.
 */
#ifndef MM_MONITOR_WATCHDOG_H
#define MM_MONITOR_WATCHDOG_H

/* Start the timer, or restart it. Cheap enough for every turn of the loop. */
void mm_watchdog_reset(void);

#endif
