/* The run that a job's record describes, and the history that it belongs to. */
#ifndef MM_RECORD_HISTORY_ENTRY_H
#define MM_RECORD_HISTORY_ENTRY_H

#include "core/history.h"
#include "record/job.h"

/* Above these a run is taken as damaged, so a size times a count of CPUs cannot overflow. */
#define MM_MAX_UNIT_BYTES (64 * MM_TIB)
#define MM_MAX_UNITS 32767
/* Keys are under this, so that awk and JSON tools keep every digit. */
#define MM_HISTORY_KEYS (UINT64_C(1) << 53)

/* The label in any case; else the name and the script; else the name and the directory. */
uint64_t mm_history_key(const char *job_name, const struct mm_submission *submission);

enum mm_run_kind mm_run_kind_of(const struct mm_job_record *job);

/*
 * Always fills in the run. Returns whether `auto` can learn from it, which it cannot if the job
 * skipped work, asks per GPU, or has no memory allocated.
 */
bool mm_run_of(const struct mm_job_record *job, struct mm_run *run);

#endif
