/* Retrying a job that lists several partitions. While it ran, Slurm showed only one of them. */
#ifndef MM_MONITOR_AUTO_PARTITIONS_H
#define MM_MONITOR_AUTO_PARTITIONS_H

#include "monitor/auto/await.h"

/*
 * The size for a pending job that ran out: the most that any of its partitions allows, up to
 * `wanted_bytes`. If that is more than it has, those that allow less are taken off its list.
 */
uint64_t mm_partitions_narrow(const struct mm_job *job, const struct mm_answer *queued,
			      const struct mm_note *note, uint64_t wanted_bytes);

/* Give the job the list that it had as `queued`. */
void mm_partitions_restore(const struct mm_job *job, const struct mm_answer *queued);

#endif
