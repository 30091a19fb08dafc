/*
 * Follows a job's commands over time, and decides which of them held its peak. It gets every sample
 * of the job's need, and a scan of the processes now and then. docs/internals.md has the reasoning.
 */
#ifndef MM_MEASURE_ATTRIBUTION_H
#define MM_MEASURE_ATTRIBUTION_H

#include "measure/per-command.h"

/* What the samples have shown since the last scan. */
struct mm_since_scan {
	bool has_moved; /* the need has */
	bool has_faulted; /* enough that one command may have replaced another */
	uint64_t still_until_ms; /* until then, neither was true */
	bool has_dropped_scan; /* as unreliable; the next is taken, whatever it shows */
	uint64_t least_bytes;
	uint64_t top_bytes;
	uint64_t top_ms;
	/* A scan takes time, and a sample shows the top of the whole period before it. */
	enum { MM_TOP_AROUND_SCAN, MM_TOP_BEFORE_SCAN_ENDED, MM_TOP_AFTER_SCAN } top_timing;
	uint64_t freed_before_top_bytes; /* of what the scan saw; at most */
	uint64_t least_after_top_bytes;
	uint64_t fell_ms[MM_MAX_PER_COMMAND]; /* when each command first seemed gone; or 0 */
};

/* Start from zeros. */
struct mm_attribution {
	struct mm_per_command earlier; /* the scan before the last */
	struct mm_per_command last;
	struct mm_since_scan since;
	uint64_t sample_ms; /* the latest sample's time */
	uint64_t top_bytes; /* the job's highest need so far */
	uint64_t peak_need_bytes; /* these two are of the moment that at_peak_bytes describe */
	uint64_t peak_ms;
	size_t count;
	struct mm_command commands[MM_MAX_COMMANDS];
};

void mm_attribution_add_sample(struct mm_attribution *attribution, struct mm_need_sample sample);
void mm_attribution_add_scan(struct mm_attribution *attribution, const struct mm_per_command *scan);

/* "python3 align.py", if the process is an interpreter that the last scan saw; else NULL. */
const char *mm_attribution_script_of(const struct mm_attribution *attribution,
				     const struct mm_process *process);

/* The kernel has killed that process at the latest sample's top. */
void mm_attribution_add_kill(struct mm_attribution *attribution, const struct mm_process *victim);

/*
 * Bring a copy up to date for a record, with the commands sorted by their peaks. `peak_bytes` is
 * the job's, which none may exceed.
 */
void mm_attribution_conclude(struct mm_attribution *copy, uint64_t now_ms, bool has_ended,
			     uint64_t peak_bytes);

#endif
