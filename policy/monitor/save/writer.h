/* What the child that goes to the store does: save, sum up the job, write the user's file. */
#ifndef MM_MONITOR_SAVE_WRITER_H
#define MM_MONITOR_SAVE_WRITER_H

#include "config/site.h"
#include "monitor/detect/leftover-shm.h"
#include "monitor/save/output.h"

#include <stdio.h>

/* How many lines of steps and tasks a job's own output gets. */
#define MM_MOST_DETAIL_LINES 100

struct mm_filing {
	const struct mm_store *store; /* NULL to keep no record */
	struct mm_node_record record;
	bool is_lead;
	bool speaks; /* for its step, which may have many nodes */
	uint64_t peers_show_ms; /* by when each peer has saved, if it shares the store */
	uint64_t peers; /* if not 0, the nodes of the job's last step: the last to end sums up */
	enum mm_report_level report_level;
	struct mm_output output;
	uint64_t output_by_ms; /* after that, the monitor writes it without the store */
	struct mm_leftover_search leftovers;
	bool clears_locks; /* an earlier attempt may have taken them */
};

/* An errand's work. Lines for the user go to stdout; it fails if the record was not saved. */
int mm_filing_run(const void *filing);

void mm_filing_report(const struct mm_job_record *job, enum mm_report_level level, FILE *out);

#endif
