/*
 * When the lead node asks slurmctld about the job. A job that ends with a step here is asked about
 * once, at that end. Others are also asked about at their start.
 */
#ifndef MM_MONITOR_SAVE_JOB_QUERY_H
#define MM_MONITOR_SAVE_JOB_QUERY_H

#include "monitor/state/job.h"
#include "slurm/call.h"

/* What the answer at the job's end says of its AdminComment. */
enum mm_comment_access {
	MM_COMMENT_CLOSED, /* or there is no such answer yet */
	MM_COMMENT_OPEN, /* the helper waits for mm_query_finish */
	MM_COMMENT_TAKEN,
};

/* Start from zeros. */
struct mm_job_query {
	struct mm_query query;
	bool is_about_ending; /* the latest query asks how the job ended */
	bool is_put_off; /* a query is due after a quick end */
	bool lacks_answer; /* the latest query has not been answered */
	unsigned tries;
	uint64_t retry_ms;
	enum mm_comment_access comment;
};

/* Record an answer that has come. `holds_job` is as for mm_answer_stopped_by. */
void mm_job_query_collect(struct mm_job_query *job_query, struct mm_job *job, bool holds_job);

/* Start a query, if one is due. */
void mm_job_query_ask(struct mm_job_query *job_query, struct mm_job *job);

/* Whether a first try is under way, which a save may wait for. */
bool mm_job_query_is_fresh(const struct mm_job_query *job_query);

/* Whether the helper runs, or has yet to. */
bool mm_job_query_is_busy(const struct mm_job_query *job_query);

#endif
