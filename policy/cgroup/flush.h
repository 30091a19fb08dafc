/*
 * Making the kernel bring memory.stat up to date.
 *
 * A read flushes the counters only if the cgroup has noted 64 updates per CPU. In newer kernels
 * (seen on 7.2) an update that races with a flush can stop a cgroup from passing such notes up, and
 * memory.stat above it then stands still until the kernel's own flush, up to 2 s later. No file
 * forces a flush. So we make updates of our own, and read the cgroup above both us and the job.
 */
#ifndef MM_CGROUP_FLUSH_H
#define MM_CGROUP_FLUSH_H

#include <stdint.h>

/* Refresh every cgroup under the parent of the caller's own. */
void mm_cgroup_flush_stats(void);

/* Its cost grows with the node's CPUs, and so does the time to leave between two. */
uint64_t mm_cgroup_flush_gap_ms(void);

#endif
