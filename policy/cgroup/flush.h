/*
 * Forces the kernel to update memory.stat.
 *
 * A read flushes the counters only after 64 updates per CPU are pending. In newer kernels (seen on
 * 7.2), an update that races with a flush can stop a cgroup from propagating its pending count. Its
 * ancestors' memory.stat is then stale until the periodic flush, up to 2 s later. No file forces a
 * flush, so we cause updates ourselves and read the common ancestor of us and the job.
 */
#ifndef MM_CGROUP_FLUSH_H
#define MM_CGROUP_FLUSH_H

#include <stdint.h>

/* Refresh every cgroup under the parent of the caller's own. */
void mm_cgroup_flush_stats(void);

/* The minimum time between flushes. It grows with the CPU count, as their cost does. */
uint64_t mm_cgroup_flush_gap_ms(void);

#endif
