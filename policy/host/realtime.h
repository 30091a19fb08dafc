/*
 * Real-time priority for reading a job's processes, so that the read causes no second OOM kill.
 *
 * The kernel keeps a process's memory while anyone opens or reads its stat, status, cmdline,
 * environ, maps or pagemap. If the reader loses its CPU there and the process is killed, the job
 * stays at its limit. The kernel then kills another process, mostly the batch script.
 */
#ifndef MM_HOST_REALTIME_H
#define MM_HOST_REALTIME_H

#include <stdbool.h>

/* If it is not, begin and end do nothing. */
bool mm_realtime_is_permitted(void);

/*
 * These nest. Leaving the priority gives the CPU away, so put one pair around a loop of reads. Do
 * not fork in between.
 */
void mm_realtime_begin(void);
void mm_realtime_end(void);

/* Call between the reads of a long loop: it sleeps now and then. Each begin does the same. */
void mm_realtime_rest(void);

/* Call before dropping root. */
void mm_realtime_keep_permission(void);

#endif
