/* What a warning says of the largest process's mappings. */
#ifndef MM_REPORT_WARNINGS_H
#define MM_REPORT_WARNINGS_H

#include "host/processes.h"
#include "record/finding.h"

/* The largest process, and its mappings from smaps. */
struct mm_smaps_result {
	struct mm_process_info largest;
	struct mm_mappings mappings;
	bool cut_short;
};

void mm_explain_smaps(const struct mm_smaps_result *smaps, struct mm_finding *finding);

#endif
