/* A step's end: its last reading, its own lines, and whether it must wait for the store. */
#ifndef MM_MONITOR_STEP_END_H
#define MM_MONITOR_STEP_END_H

#include "monitor/state/job.h"

/* slurmstepd waits no longer than this for Slurm's answer and the store together. */
#define MM_ENDING_LIMIT_MS 6000

/* The step's last task has exited, or its slurmstepd has gone. */
void mm_end_step(struct mm_job *job, struct mm_step *step, const struct mm_message *end);

/* Report the steps that have ended and have nothing more to say, and pass them to the store. */
void mm_ending_work(struct mm_job *job);

/* The job's extern step is ending, and with it the job. */
void mm_end_job(struct mm_job *job, struct mm_step *extern_step);

/* The number of nodes of which the last to end sums up the job; 0 if the first does. */
uint64_t mm_ending_peers(const struct mm_step *step);

/* At which level this step's end sums up the whole job. */
enum mm_report_level mm_ending_job_level(const struct mm_step *step);

/* Pass on the lines, if any, and let slurmstepd go on. Only the first call has an effect. */
void mm_ending_answer(struct mm_step *step, const char *lines);

/* The same without the store: the job as this node alone knows it. */
void mm_ending_answer_alone(struct mm_job *job, struct mm_step *step);

#endif
