/* The text of findings other than kills. The caller has set each finding's node. */
#ifndef MM_REPORT_WARNINGS_H
#define MM_REPORT_WARNINGS_H

#include "core/growth.h"
#include "core/limits.h"
#include "core/starvation.h"
#include "host/processes.h"
#include "host/shm.h"
#include "report/bound.h"

struct mm_grower {
	char step[MM_WORD_SIZE]; /* empty for the job as a whole */
	uint64_t rank; /* or MM_UNKNOWN */
	bool is_only_task; /* of its step, so its rank is not worth naming */
	struct mm_growth growth;
	uint64_t others; /* ranks that grew too, at half its rate or more */
};

/* The largest process, and its mappings from smaps. */
struct mm_smaps_result {
	struct mm_process_scan scan;
	struct mm_mappings mappings;
	bool cut_short;
};

#define MM_LEAST_LEFTOVER_BYTES (4 * MM_MIB)

struct mm_leftovers {
	uint64_t charged_bytes;
	bool processes_linger; /* some of the charge may go when Slurm kills them */
	struct mm_shm_list candidates;
};

void mm_explain_high(const struct mm_bound *bound, struct mm_limits limits, bool lifted,
		     struct mm_level level, struct mm_finding *finding);
void mm_explain_warning(const struct mm_bound *bound, struct mm_level level,
			struct mm_finding *finding);

/* These three add to a warning. */
void mm_explain_time_left(const struct mm_growth *growth, struct mm_finding *finding);
void mm_explain_fastest(const struct mm_grower *grower, struct mm_finding *finding);
void mm_explain_smaps(const struct mm_smaps_result *smaps, struct mm_finding *finding);

void mm_explain_growth(const struct mm_grower *grower, struct mm_finding *finding);

void mm_explain_starvation(const struct mm_starvation *starvation, const struct mm_bound *bound,
			   struct mm_level level, const struct mm_job_advice *advice,
			   struct mm_finding *finding);

/* False if too little is left to report. */
bool mm_explain_leftovers(const struct mm_leftovers *leftovers, struct mm_finding *finding);

#endif
