/*
 * Findings in words: the limit that one is about, what to change after a kill or a slowdown, and
 * the lines that are printed when it happens or in a list. They call the batch script by its name.
 */
#ifndef MM_REPORT_FINDINGS_H
#define MM_REPORT_FINDINGS_H

#include "host/processes.h"
#include "record/job.h"
#include "report/phrases.h"

#include <stdio.h>

enum mm_bound_kind { MM_BOUND_TASK, MM_BOUND_STEP, MM_BOUND_JOB, MM_BOUND_NODE };

/* The limit that a finding is about. */
struct mm_bound {
	enum mm_bound_kind kind;
	char step[MM_WORD_SIZE]; /* empty for the node's, and the job's unless it is repeated */
	uint64_t bytes; /* or MM_UNLIMITED */
	uint64_t request_bytes; /* the step's or the job's; or MM_UNKNOWN */
	bool is_imposed; /* by the cgroup that `mem-model run` was started in */
	bool is_share; /* of the job's request, so that it grows with that */
	bool is_repeated; /* by that step's fixed --mem, which would hold it in a larger job */
	bool is_only_task; /* a task's limit, in a step of one task */
	const char *key; /* the key of --mem-model that lowered it, or NULL */
	bool is_steps_key; /* that key is in srun's option, and not in the job's */
};

/* Fill in the finding's limit and step, and the level that it was at. */
void mm_bound_enter(const struct mm_bound *bound, struct mm_level level,
		    struct mm_finding *finding);

/* Whether a larger request would raise it. */
static inline bool mm_bound_grows(const struct mm_bound *bound)
{
	return bound->is_share && !bound->is_imposed;
}

/* How to raise the limit to `wanted_bytes`. Its option is left for the caller to fill in. */
struct mm_remedy mm_remedy_for(const struct mm_bound *bound, uint64_t wanted_bytes);

/* What a job's findings ask for besides a new request. Either may be empty. */
struct mm_remedies {
	struct mm_phrase limits; /* ", and set task-max=150M" */
	struct mm_phrase other; /* "loosen --mem-bind or numactl --membind" */
};

/* With a `step`, those of that step alone, for a caller that advises its srun --mem itself. */
struct mm_remedies mm_remedies_of(const struct mm_job_record *job, const char *step);

/* A job's own output has some findings already, and must stay short. */
enum mm_audience { MM_FOR_OUTPUT, MM_FOR_FULL_OUTPUT, MM_FOR_READER };

/* These two print a finding as it happens. `submission` may be NULL. */
void mm_report_finding_text(const struct mm_finding *finding,
			    const struct mm_submission *submission, FILE *out);
/* Those with one of these `roles`, after the first `skipped` bytes of its details. */
void mm_report_finding_details(const struct mm_finding *finding, size_t skipped, unsigned roles,
			       const struct mm_submission *submission, FILE *out);

/* Its text alone, as a line of the job's summary. */
void mm_report_finding_line(const struct mm_job_record *job, const struct mm_finding *finding,
			    FILE *out);

/* A `leftover-shm` with its files, as one line of the job's summary. */
void mm_report_leftovers(const struct mm_finding *finding, const char *lead_in, FILE *out);

/*
 * With all their details: those of one step, or all if `step` is NULL. A job's output leaves out
 * those that it has already, and remedies, which end its summary. It lists ten at most, kills
 * first.
 */
void mm_report_findings(const struct mm_job_record *job, const char *step,
			enum mm_audience audience, FILE *out);

/* The largest process, and its mappings from smaps. */
struct mm_smaps_result {
	struct mm_process_info largest;
	struct mm_mappings mappings;
	bool cut_short;
};

/* Add them to a warning's details. */
void mm_explain_smaps(const struct mm_smaps_result *smaps, struct mm_finding *finding);

#endif
