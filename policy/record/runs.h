/* Summaries of past jobs, for mem-model advise and for an array's roll-up. */
#ifndef MM_RECORD_RUNS_H
#define MM_RECORD_RUNS_H

#include "core/history.h"
#include "record/history-entry.h"

/* A job's last attempt. Its advice covers the earlier attempts. */
struct mm_past_run {
	struct mm_job_name id;
	char cluster[MM_NAME_SIZE];
	uint64_t array_job_id; /* these two are MM_UNKNOWN outside an array */
	uint64_t array_task_id;
	uint64_t start_time;
	enum mm_job_state state;
	uint64_t peak_bytes;
	uint64_t units; /* see mm_job_units */
	struct mm_run run;
	uint64_t unit_request_bytes; /* in the form of its advice */
	uint64_t failed_bytes; /* as in struct mm_run_end, per node */
	uint64_t killed_bytes; /* as in struct mm_past, per node */
	bool was_lowered;
	struct mm_memory_time memory_time;
	bool is_retried; /* its next attempt has not started yet */
	bool was_restarted;
	enum mm_skipping skipping;
	struct mm_job_advice advice; /* always has a figure */
	struct mm_history_entry entry; /* for `auto`, if has_entry */
	bool has_entry;
	uint64_t unexplained_bytes; /* reads from files that another job cached, if large */
	bool may_be_starved;
	bool is_unbounded; /* inconclusive with no request, so the advice is a lower bound */
	bool needs_more_than_peak; /* since a limit is only a share of the request */
	bool hit_fixed_limit; /* a limit that a larger request would not raise */
};

/* Zero-initialize. */
struct mm_runs {
	struct mm_past_run *list;
	size_t count;
	size_t capacity;
};

enum mm_run_kind mm_run_kind_of(const struct mm_job_record *job);

/* The request, by the job's form, at which it failed or knew of a failure; or 0. */
uint64_t mm_job_failed_unit_bytes(const struct mm_job_record *job);

/* Returns NULL if memory ran out. */
struct mm_past_run *mm_runs_add(struct mm_runs *runs, const struct mm_job_record *job);

/* Sort newest first, and drop duplicates. */
void mm_runs_sort_unique(struct mm_runs *runs);

/* Whether all are members of one array. */
bool mm_runs_are_one_array(const struct mm_runs *runs);

/* The run's advice, converted to the request form and CPU or GPU layout of `model`. */
uint64_t mm_run_unit_bytes(const struct mm_past_run *run, const struct mm_past_run *model);

/* The ratio of the run's per-node advice to its per-CPU or per-GPU advice. */
double mm_run_units_per_node(const struct mm_past_run *run);

void mm_runs_release(struct mm_runs *runs);

#endif
