/* Jobs in brief, as the evidence for mem-model advise and for an array's roll-up. */
#ifndef MM_RECORD_RUNS_H
#define MM_RECORD_RUNS_H

#include "core/history.h"
#include "record/job.h"

/* A job's last attempt, which stands for those that it continued. */
struct mm_past_run {
	struct mm_job_name id;
	uint64_t array_job_id; /* these two are MM_UNKNOWN outside an array */
	uint64_t array_task_id;
	uint64_t start_time;
	enum mm_job_state state;
	uint64_t peak_bytes;
	uint64_t units; /* see mm_job_units */
	struct mm_run run;
	struct mm_job_advice advice; /* always has a figure */
	uint64_t unexplained_bytes; /* read from a cache that it did not fill, if that is much */
	bool may_be_starved;
	bool is_unbounded; /* it had no request to keep, so that figure is only a lower bound */
	bool hit_fixed_limit; /* one that more memory would not raise */
};

/* Start from zeros. */
struct mm_runs {
	struct mm_past_run *list;
	size_t count;
	size_t capacity;
};

/* Returns NULL if memory ran out. */
struct mm_past_run *mm_runs_add(struct mm_runs *runs, const struct mm_job_record *job);

/* Put the newest first, and drop repeats. */
void mm_runs_sort_unique(struct mm_runs *runs);

/* Whether all are members of one array. */
bool mm_runs_are_one_array(const struct mm_runs *runs);

/* The run's advice in the form, and for the shape, of `model`. */
uint64_t mm_run_unit_bytes(const struct mm_past_run *run, const struct mm_past_run *model);

/* How many CPUs or GPUs share the run's figure for a node, going by the one that needs most. */
double mm_run_units_per_node(const struct mm_past_run *run);

void mm_runs_release(struct mm_runs *runs);

#endif
