/*
 * Asking slurmctld about the job, and giving it the token before the job ends. Only the lead node
 * does that. A job that ends with a step here is asked about once, at that end. Others are also
 * asked about at their start.
 */
#ifndef MM_MONITOR_SAVE_PUBLISH_H
#define MM_MONITOR_SAVE_PUBLISH_H

#include "monitor/state/job.h"
#include "publish/token.h"
#include "slurm/call.h"

/* What the answer at the job's end says of its AdminComment. */
enum mm_comment_access {
	MM_COMMENT_CLOSED, /* or there is no such answer yet */
	MM_COMMENT_OPEN, /* the helper waits for mm_query_finish */
	MM_COMMENT_TAKEN,
};

/* Start from zeros. */
struct mm_publisher {
	struct mm_query query;
	bool is_about_ending; /* the latest query asks how the job ended */
	bool is_put_off; /* a query is due after a quick end */
	bool lacks_answer; /* the latest query has not been answered */
	unsigned tries;
	uint64_t retry_ms;
	enum mm_comment_access comment;
	bool has_begun_offer; /* the token is being worked out, or has been sent */
	struct mm_token offered;
	struct mm_token published; /* slurmctld has it */
};

/*
 * At each turn of the loop. `holds_job` is as for mm_description_stopped_by. `is_saved` means that
 * the store has the job's end on this node.
 */
void mm_publisher_work(struct mm_publisher *publisher, struct mm_job *job, bool holds_job,
		       bool is_saved);

/* Whether the first try of a query is under way, which a save may wait for. */
bool mm_publisher_is_asking(const struct mm_publisher *publisher);

/* Whether the helper runs, or has yet to. */
bool mm_publisher_is_busy(const struct mm_publisher *publisher);

/* Whether the token may yet reach slurmctld, if the last step keeps the job running. */
bool mm_publisher_may_succeed(const struct mm_publisher *publisher, const struct mm_job *job);

/* For a job that has ended, and ran only on this node. */
bool mm_publisher_has_token(const struct mm_job *job);

#endif
