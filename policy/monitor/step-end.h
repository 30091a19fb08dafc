/* A step's end: its last sample, its own lines, and whether it must wait for a save. */
#ifndef MM_MONITOR_STEP_END_H
#define MM_MONITOR_STEP_END_H

#include "monitor/state/job.h"

/* The step's last task has exited, or its slurmstepd has gone. */
void mm_end_step(struct mm_job *job, struct mm_step *step, const struct mm_message *end);

/* Report the ended steps that have no more findings to print, and queue them for a save. */
void mm_report_ended_steps(struct mm_job *job);

/* The job's extern step is ending, and with it the job. */
void mm_end_job(struct mm_job *job, struct mm_step *extern_step);

#endif
