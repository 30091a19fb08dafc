/* Earlier attempts, as the evidence for mem-model advise. */
#ifndef MM_RECORD_RUNS_H
#define MM_RECORD_RUNS_H

#include "core/history.h"
#include "record/job.h"

/* Start from zeros. Newest first. */
struct mm_history {
	char name[2 * MM_NAME_SIZE];
	struct mm_run runs[MM_MOST_RUNS];
	struct mm_run_source {
		struct mm_job_name id;
		uint64_t start_time;
		uint64_t request_bytes;
		double cpus; /* that share its peak, if it asked by --mem-per-cpu; else 0 */
	} sources[MM_MOST_RUNS];
	size_t count;
};

/* Keeps the latest attempts that have ended, each once. */
void mm_history_add(struct mm_history *history, const struct mm_job_record *job);

#endif
