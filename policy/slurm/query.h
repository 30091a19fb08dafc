/* Asking Slurm what a job's environment cannot be trusted to say. */
#ifndef MM_SLURM_QUERY_H
#define MM_SLURM_QUERY_H

#include "host/errand.h"
#include "record/node.h"
#include "slurm/command.h"

/* Start from zeros. */
struct mm_query {
	struct mm_errand errand;
	unsigned tries;
	struct mm_marker marker;
};

/* Start squeue, unless it runs, has answered, or has been tried often enough. */
void mm_query_ask(struct mm_query *query, const char *squeue, const struct mm_job_facts *facts);

/* True once, when the answer has come and is in `facts` and `node_list`. */
bool mm_query_collect(struct mm_query *query, struct mm_job_facts *facts, char *node_list);

/* Ask and wait, unless `facts` has the answer already. */
bool mm_query_now(const char *squeue, struct mm_job_facts *facts);

/* Find the job's line in squeue's output. Changes `facts` only if it is there.
 * `node_list` has MM_NODE_LIST_SIZE bytes, or is NULL. */
bool mm_query_parse(FILE *output, const char *marker, struct mm_job_facts *facts, char *node_list);

#endif
