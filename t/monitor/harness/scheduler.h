/*
 * The clock, and the monitors' processes. The test and those processes run one at a time, in a
 * fixed order, and the clock moves only while all of them wait. So each run is the same.
 */
#ifndef MM_TEST_SCHEDULER_H
#define MM_TEST_SCHEDULER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SECONDS(count) ((uint64_t)(count)*1000)

/* Since the test began. */
uint64_t now_ms(void);

/* Move the clock, stopping for each process whose timeout comes. */
void advance(uint64_t ms);

/* Without moving the clock, let every process see what has changed, until all wait again. */
void settle(void);

/* Monitors and their children. */
size_t process_count(void);

/* The two functions are called before and after each turn of a process. */
void scheduler_start(void (*before_turn)(void), void (*after_turn)(void));

/* Kill whatever still runs. */
void scheduler_stop(void);

/* It runs from the next settle(). */
void monitor_start(size_t node, int listener, const char *run_folder);
void monitor_kill(size_t node);
bool monitor_runs(size_t node);

#endif
