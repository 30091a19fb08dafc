/* Asking slurmctld about a job, and then perhaps setting its AdminComment: one call each. */
#ifndef MM_SLURM_QUERY_H
#define MM_SLURM_QUERY_H

#include "host/subprocess.h"
#include "slurm/answer.h"

/* A run of mem-model-slurmctld. Zero-initialize. */
struct mm_query {
	struct mm_subprocess subprocess;
	enum mm_query_phase {
		MM_QUERY_IDLE,
		MM_QUERY_ASKING,
		MM_QUERY_ANSWERED, /* the helper waits for mm_query_finish */
		MM_QUERY_UPDATING,
		MM_QUERY_ENDING,
	} phase;
	int socket_fd; /* open while ASKING or ANSWERED */
};

/* Only when IDLE. */
void mm_query_start(struct mm_query *query, uint64_t job_id);

/* Readable when one of the next two calls has news; -1 if there is nothing to wait for. */
int mm_query_fd(const struct mm_query *query);

/* True once, when the answer has come. `facts` has the job's ids. */
bool mm_query_collect(struct mm_query *query, const struct mm_job_facts *facts,
		      struct mm_answer *answer);

/* Go to IDLE if the helper has exited. True once, if it has set the comment. */
bool mm_query_reap(struct mm_query *query);

/* If ANSWERED, have the helper set the comment, or with NULL just exit. */
void mm_query_finish(struct mm_query *query, const char *comment);

/* Ask and wait. */
bool mm_query_now(const struct mm_job_facts *facts, struct mm_answer *answer);

#endif
