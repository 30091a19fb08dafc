/* A job's advice. Every output uses this, so that they agree. */
#ifndef MM_RECORD_JOB_ADVICE_H
#define MM_RECORD_JOB_ADVICE_H

#include "limits/advice.h"
#include "record/node.h"

enum mm_form { MM_PER_NODE, MM_PER_CPU, MM_PER_GPU };

struct mm_job_advice {
	uint64_t bytes; /* per node; MM_UNKNOWN if too little was measured */
	enum mm_form form; /* the option that the job used */
	uint64_t unit_bytes; /* per node, CPU or GPU: the highest that any needs */
	enum mm_basis basis; /* of unit_bytes */
	uint64_t file_bytes; /* if files set it; else 0 */
	char floor_cause[MM_WORD_SIZE]; /* if a floor set it */
	/* The rest is set only with MM_BY_SELF_SIZING or MM_BY_SETBACK. */
	uint64_t measured_bytes; /* the advice without those rules, per node */
	uint64_t failed_unit_bytes;
	struct mm_sizer sizer;
	uint64_t pinned_unit_bytes; /* enough once that command's size is fixed; 0 if no less */
	uint64_t heap_bytes; /* the size to fix, for Java */
};

struct mm_option_text {
	char text[48];
};

struct mm_job_record;

/* With `keeps_request`, the advice is never below the request that its limits followed. */
struct mm_job_advice mm_job_advise(const struct mm_job_record *job, bool keeps_request);

/* Whether its basis is MM_BY_SELF_SIZING or MM_BY_SETBACK. */
bool mm_advice_is_held(const struct mm_job_advice *advice);

/* The command that sizes itself, on any node. */
struct mm_sizer mm_job_sizer(const struct mm_job_record *job);

/* The number of CPUs, GPUs or nodes (by the request's form) over all nodes that reported. */
uint64_t mm_job_units(const struct mm_job_record *job);

/* The job's request per node, CPU or GPU, by its form; or MM_UNKNOWN. */
uint64_t mm_job_unit_request_bytes(const struct mm_job_record *job);

/* Whether the step has only some of the node's CPUs or GPUs, and so only their memory. */
bool mm_step_has_some_units(const struct mm_node_record *node, const struct mm_step_record *step,
			    uint64_t unit_bytes);

/* "--mem=4G", "--mem-per-cpu=113M"; empty for MM_UNKNOWN. */
struct mm_option_text mm_advice_option(enum mm_form form, uint64_t unit_bytes);

#endif
