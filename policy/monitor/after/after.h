/*
 * What follows a job of Slurm: adding it to its user's history and sizing its array, publishing
 * through slurmdbd what slurmctld was not given, and pruning the store, so that a site needs no
 * timer.
 */
#ifndef MM_MONITOR_AFTER_AFTER_H
#define MM_MONITOR_AFTER_AFTER_H

#include "monitor/save/publish.h"

/* Once the monitor's loop has ended. Waits for a subprocess, for up to an hour. */
void mm_after_job(const struct mm_job *job, const struct mm_publisher *publisher);

#endif
