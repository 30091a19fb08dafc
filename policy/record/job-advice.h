/* The one figure that a job is advised, wherever it is shown. */
#ifndef MM_RECORD_JOB_ADVICE_H
#define MM_RECORD_JOB_ADVICE_H

#include "core/advice.h"
#include "record/node.h"

enum mm_form { MM_PER_NODE, MM_PER_CPU, MM_PER_GPU };

struct mm_job_advice {
	uint64_t bytes; /* for a node; MM_UNKNOWN if too little was seen */
	enum mm_form form; /* in which the job asked */
	uint64_t unit_bytes; /* for each node, CPU or GPU: what the neediest of them needs */
	enum mm_basis basis; /* of unit_bytes */
	uint64_t file_bytes; /* if files set it; else 0 */
	char floor_cause[MM_WORD_SIZE]; /* if a floor did */
};

struct mm_option_text {
	char text[48];
};

struct mm_job_record;

/* With `keeps_request`, never less than it had. */
struct mm_job_advice mm_job_advise(const struct mm_job_record *job, bool keeps_request);

/* The CPUs or GPUs that its memory was given for, on all nodes that reported; else those nodes. */
uint64_t mm_job_units(const struct mm_job_record *job);

/* "--mem=4G", "--mem-per-cpu=113M"; empty for MM_UNKNOWN. */
struct mm_option_text mm_advice_option(enum mm_form form, uint64_t unit_bytes);

#endif
