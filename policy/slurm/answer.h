/* What slurmctld says of a job, including what users could forge in its environment. */
#ifndef MM_SLURM_ANSWER_H
#define MM_SLURM_ANSWER_H

#include "record/node.h"

#include <stdio.h>

/* Its text is as users typed it. */
struct mm_answer {
	struct mm_job_facts facts;
	uint64_t per_gpu_bytes; /* its --mem-per-gpu, or the site's default; or MM_UNKNOWN */
	bool has_other_memory; /* per node or per CPU, which overrides that default */
	bool node_is_down;
	bool is_preempted;
	bool is_cron_job;
	const char *state;
	const char *node_list;
	const char *partition;
	const char *command; /* empty for none; in Slurm 22.05, with its arguments */
	const char *directory;
	const char *admin_comment;
	char *text; /* that those point into; the caller frees it */
};

/* Read the helper's output. Fails if it is cut short, or about another user's job. */
bool mm_answer_read(FILE *output, const struct mm_job_facts *facts, struct mm_answer *answer);

bool mm_answer_is_running(const struct mm_answer *answer);

/* Whether it describes the attempt with that restart count, and not a later one. */
bool mm_answer_is_of_attempt(const struct mm_answer *answer, uint64_t restart_count);

/*
 * Why Slurm ended the attempt, as a `stopped_by` value, or "". `holds_job` means that a step was
 * still waiting for the monitor, so the job cannot have ended on its own.
 */
const char *mm_answer_stopped_by(const struct mm_answer *answer, uint64_t restart_count,
				 bool holds_job);

#endif
