/* What `auto` remembers of one job. */
#ifndef MM_RECORD_HISTORY_ENTRY_H
#define MM_RECORD_HISTORY_ENTRY_H

#include "record/job.h"

/* Above these an entry is taken as damaged, so a size times a count of CPUs cannot overflow. */
#define MM_MAX_UNIT_BYTES (64 * MM_TIB)
#define MM_MAX_UNITS 32767
/* Keys are under this, so that awk and JSON tools keep every digit. */
#define MM_HISTORY_KEYS (UINT64_C(1) << 53)

/* Sizes are per unit: per node or per CPU, as the job asked. */
struct mm_history_entry {
	uint64_t key;
	uint64_t job_id;
	uint64_t array_job_id; /* these two are MM_UNKNOWN outside an array */
	uint64_t array_task_id;
	uint64_t restart_count;
	uint64_t end_time;
	uint64_t seconds;
	uint64_t state; /* enum mm_job_state */
	uint64_t kind; /* enum mm_run_kind */
	uint64_t form; /* enum mm_form */
	uint64_t tasks; /* in all; 0 if not known */
	uint64_t tasks_per_node; /* these two are what it asked for */
	uint64_t cpus_per_node;
	uint64_t least_units; /* that its smallest node had */
	uint64_t most_units;
	uint64_t placement; /* these two are as in struct mm_note */
	uint64_t is_default;
	uint64_t typed_bytes;
	uint64_t request_bytes;
	uint64_t peak_bytes; /* these three are as in struct mm_sizing_run */
	uint64_t floor_bytes;
	uint64_t file_bytes;
	uint64_t failed_bytes; /* as in struct mm_run_end */
	uint64_t sizes_itself;
};

/* The label in any case; else the name and the script; else the name and the directory. */
uint64_t mm_history_key(const char *job_name, const struct mm_submission *submission);

/* False for a job that teaches nothing: it skipped work, asks per GPU, or has no memory allocated.
 */
bool mm_history_entry_of(const struct mm_job_record *job, struct mm_history_entry *entry);

#endif
