/* The jobs that mem-model advise and an array's roll-up go by. */
#ifndef MM_SIZING_PAST_JOBS_H
#define MM_SIZING_PAST_JOBS_H

#include "sizing/run.h"

/* The run of a job's last attempt, with what a person is told about it. */
struct mm_past_job {
	struct mm_run run;
	struct mm_job_name id;
	char cluster[MM_NAME_SIZE];
	uint64_t start_time;
	uint64_t peak_bytes; /* these five are of its highest node */
	uint64_t need_bytes; /* the likely peak; more, if a limit is a share of the request */
	uint64_t file_bytes;
	uint64_t floor_bytes; /* its advice, unless its peak and files alone decided that */
	uint64_t killed_bytes; /* as in struct mm_past */
	uint64_t allowed_unit_bytes; /* the request that its limits followed, as in its run */
	uint64_t borrowed_bytes;
	uint64_t taken_back_bytes; /* from this attempt and the earlier ones */
	uint64_t units; /* see mm_job_units */
	struct mm_job_advice advice; /* always has a figure, and covers the earlier attempts */
	struct mm_memory_time memory_time;
	enum mm_skipping skipping;
	char not_lowered[sizeof((struct mm_retry_facts){ 0 }.not_lowered)];
	uint64_t unexplained_bytes; /* reads from files that another job cached, if large */
	bool suits_auto; /* it has ended, and `auto` can learn from it */
	bool is_retried; /* its next attempt has not started yet */
	bool is_taken_back; /* that is how this attempt ended */
	bool was_taken_back; /* or an earlier one */
	bool may_be_starved;
	bool is_unbounded; /* inconclusive with no request, so the advice is a lower bound */
	bool needs_more_than_peak; /* since a limit is only a share of the request */
	bool hit_fixed_limit; /* a limit that a larger request would not raise */
};

/* Zero-initialize. */
struct mm_runs {
	struct mm_past_job *list;
	size_t count;
};

/* These return NULL if memory ran out. The second is for a job whose record has been pruned. */
struct mm_past_job *mm_runs_add(struct mm_runs *runs, const struct mm_job_record *job);
struct mm_past_job *mm_runs_add_run(struct mm_runs *runs, const struct mm_run *run);

/* Sort newest first, and drop duplicates. */
void mm_runs_sort_unique(struct mm_runs *runs);

/* Whether all are members of one array. */
bool mm_runs_are_one_array(const struct mm_runs *runs);

/* The job's advice, converted to the request form and CPU or GPU layout of `model`. */
uint64_t mm_advice_as(const struct mm_past_job *job, const struct mm_past_job *model);

/* The ratio of the job's advice per node to its advice per CPU or GPU. */
double mm_units_per_node(const struct mm_past_job *job);

/* Its request on its largest node; or MM_UNKNOWN. */
uint64_t mm_node_request_bytes(const struct mm_past_job *job);

/* The same, but the request that its limits followed, which is more if it could borrow. */
uint64_t mm_node_allowed_request_bytes(const struct mm_past_job *job);

void mm_runs_release(struct mm_runs *runs);

#endif
