/* What the monitor has done: its record, its calls and what it had printed. */
#ifndef MM_TEST_RESULTS_H
#define MM_TEST_RESULTS_H

#include "slurmstepd.h"

#include "record/job.h"

/* The job's record as the store has it now, or NULL. Valid until the next call. */
const struct mm_job_record *stored_job_or_null(void);
const struct mm_job_record *stored_job(void);

/* End the job, wait for its monitors, and return its record. */
const struct mm_job_record *finish_job(void);

/* The kinds of its findings in their order, such as "near-limit oom". */
const char *finding_kinds(const struct mm_job_record *job);

/* Its finding of that kind with that index among them. The test fails if there is none. */
const struct mm_finding *finding_of(const struct mm_job_record *job, const char *kind,
				    size_t index);

size_t count_findings(const struct mm_job_record *job, const char *kind);

/* On the job's highest node. The test fails if there is no such step. */
const struct mm_step_record *step_of(const struct mm_job_record *job, const char *name);

/* How often the step has printed this finding of the stored job. */
size_t times_printed(const struct step *step, const struct mm_finding *finding);

/* Whether the store has the job down as yet to be published. */
bool is_pending(void);

/*
 * Calls are matched with a glob. Besides Slurm's command lines, they are:
 *   print STEP               write CGROUP/FILE VALUE   syslog LEVEL TEXT
 *   save, or failed save     kill -NUMBER PID          nice NUMBER
 * and, while shared->logs_reads is set: read PATH, open PATH, child opens PATH.
 */
size_t count_calls(const char *pattern);

/* Of the matching call with that index. The test fails if there is none. */
uint64_t call_time_ms(const char *pattern, size_t index);
size_t call_position(const char *pattern, size_t index);

void forget_calls(void);
void results_forget(void);

#endif
