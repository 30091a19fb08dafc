/* A run: what `auto` and `advise` both know of one job that has ended. */
#ifndef MM_SIZING_RUN_H
#define MM_SIZING_RUN_H

#include "base/units.h"
#include "record/job.h"

#include <math.h>

/* How many runs a figure goes by. */
#define MM_MAX_RUNS 50
/* Larger sizes count as this, so that a sum cannot overflow. */
#define MM_MAX_RUN_BYTES (UINT64_C(1) << 60)
/* Above these a run is taken as damaged, so a size times a count of CPUs cannot overflow. */
#define MM_MAX_UNIT_BYTES (64 * MM_TIB)
#define MM_MAX_UNITS 32767
/* Keys are under this, so that awk and JSON tools keep every digit. */
#define MM_HISTORY_KEYS (UINT64_C(1) << 53)

/* History files hold these numbers, so they never change. */
enum mm_run_kind {
	MM_RUN_COMPLETE,
	MM_RUN_KILLED,
	MM_RUN_STARVED,
	MM_RUN_INCONCLUSIVE, /* it failed, was cancelled, or was only partly measured */
	MM_RUN_KINDS,
};

/*
 * Each member is a column of the history file. Sizes are per unit: per node, CPU or GPU, as the job
 * asked. Every list of runs is newest first.
 */
struct mm_run {
	uint64_t key; /* runs with the same key share a history */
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
	uint64_t placement; /* these two are as in struct mm_retry_state */
	uint64_t is_default;
	uint64_t typed_bytes; /* the request before `auto` changed it; MM_UNKNOWN for none */
	uint64_t request_bytes; /* or MM_UNKNOWN */
	uint64_t peak_bytes;
	uint64_t floor_bytes; /* the least that it can run with, whatever its peak */
	uint64_t file_bytes; /* file data that it mapped or re-read */
	uint64_t failed_bytes; /* the request at which it failed, or knew of a failure; or 0 */
	uint64_t sizes_itself;
	uint64_t follows_limit; /* it does so only from memory.max, which a loan leaves as typed */
	uint64_t loan_failed; /* its memory was taken back for a cause that lies in the job */
};

static inline bool mm_run_was_lowered(const struct mm_run *run)
{
	return run->request_bytes < run->typed_bytes;
}

static inline bool mm_runs_share_array(const struct mm_run *a, const struct mm_run *b)
{
	return a->array_job_id != MM_UNKNOWN && a->array_job_id == b->array_job_id;
}

/* With its sizes multiplied, as from a CPU to a node. */
static inline struct mm_run mm_run_scaled(struct mm_run run, double factor)
{
	uint64_t *sizes[] = { &run.typed_bytes, &run.request_bytes, &run.peak_bytes,
			      &run.floor_bytes, &run.file_bytes,    &run.failed_bytes };

	for (size_t i = 0; i < MM_COUNT(sizes); i++)
		if (*sizes[i] != MM_UNKNOWN)
			*sizes[i] = (uint64_t)fmin((double)*sizes[i] * factor, MM_MAX_RUN_BYTES);
	return run;
}

/* The label in any case; else the name and the script; else the name and the directory. */
uint64_t mm_history_key(const char *job_name, const struct mm_submission *submission);

enum mm_run_kind mm_run_kind_of(const struct mm_job_record *job);

/*
 * Always fills in the run. Returns whether `auto` can learn from it, which it cannot if the job
 * skipped work, asks per GPU, or has no memory allocated.
 */
bool mm_run_of(const struct mm_job_record *job, struct mm_run *run);

#endif
