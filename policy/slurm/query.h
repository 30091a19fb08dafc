/* Queries squeue for facts about a job that users could forge in its environment. */
#ifndef MM_SLURM_QUERY_H
#define MM_SLURM_QUERY_H

#include "host/subprocess.h"
#include "record/node.h"
#include "slurm/command.h"

/* Zero-initialize. */
struct mm_query {
	struct mm_subprocess subprocess;
	unsigned tries;
	struct mm_marker marker;
};

/* The job's line in squeue's output. Its text is as users typed it. */
struct mm_answer {
	struct mm_job_facts facts;
	uint64_t per_gpu_bytes; /* its --mem-per-gpu, or the site's default; or MM_UNKNOWN */
	bool has_other_memory; /* per node or per CPU, which overrides that default */
	const char *state;
	const char *reason;
	bool is_preempted;
	const char *node_list;
	const char *partition;
	const char *command; /* empty for none; in Slurm 22.05, with its arguments */
	const char *directory;
	char *text; /* that those point into; the caller frees it */
};

/* Start squeue, unless it is already running or the retries are used up. */
void mm_query_start(struct mm_query *query, const char *squeue, uint64_t job_id);

/* True once, when the answer has come. `facts` has the job's ids. */
bool mm_query_collect(struct mm_query *query, const struct mm_job_facts *facts,
		      struct mm_answer *answer);

/* Query and wait, unless `facts` is already filled in. */
bool mm_query_now(const char *squeue, struct mm_job_facts *facts);

bool mm_query_parse(FILE *output, const char *marker, const struct mm_job_facts *facts,
		    struct mm_answer *answer);

/* Whether it describes a job that has started. One that was requeued may have no start. */
bool mm_answer_is_usable(const struct mm_answer *answer);

/*
 * Why Slurm ended the attempt, as a `stopped_by` value, or "". `holds_job` means that a step was
 * still waiting for the monitor, so the job cannot be completing on its own.
 */
const char *mm_answer_stopped_by(const struct mm_answer *answer, uint64_t restart_count,
				 bool holds_job);

#endif
