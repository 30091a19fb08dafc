/*
 * What a job's failures say about its next request. A program that checks its own memory fails
 * without a kill, and with a peak that says nothing. mem-model(1) has the rule.
 */
#ifndef MM_CORE_SETBACKS_H
#define MM_CORE_SETBACKS_H

#include "core/history.h"

/* How one run ended. All runs of a list give their sizes in the same unit. */
struct mm_run_end {
	enum mm_run_kind kind;
	bool was_lowered; /* by `auto` */
	uint64_t request_bytes;
	uint64_t need_bytes; /* its peak and its files */
	uint64_t failed_bytes; /* the request at which it failed, or knew of a failure; or 0 */
	uint64_t array_job_id; /* these two are MM_UNKNOWN outside an array */
	uint64_t array_task_id;
};

/* Zeros for none. */
struct mm_setback {
	uint64_t failed_bytes;
	uint64_t worked_bytes; /* the last request that worked, which is higher */
};

/* `runs` is newest first. Sets `*worked`, unless that is NULL, to the index of the run that worked.
 */
struct mm_setback mm_setback_of(const struct mm_run_end *runs, size_t count, size_t *worked);

/* The request of the run before the newest, if that was less and it was killed; else 0. */
uint64_t mm_earlier_kill_bytes(const struct mm_run_end *runs, size_t count);

#endif
