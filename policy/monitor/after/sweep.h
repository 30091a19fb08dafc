/*
 * Removing the folders in /run of monitors that were killed after their job's last step had gone.
 */
#ifndef MM_MONITOR_AFTER_SWEEP_H
#define MM_MONITOR_AFTER_SWEEP_H

/* `job_cgroup` is the path that the caller's own job had. */
void mm_sweep_run_folders(const char *job_cgroup);

#endif
