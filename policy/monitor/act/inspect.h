/*
 * The worker that scans a job's processes. Each kind of scan gets a subprocess of its own, so one
 * that waits for a user's file or for free memory delays no other.
 */
#ifndef MM_MONITOR_ACT_INSPECT_H
#define MM_MONITOR_ACT_INSPECT_H

#include "host/processes.h"
#include "monitor/state/job.h"

struct mm_scan {
	const struct mm_scan_kind *kind;
	struct mm_job *job;
	enum mm_process_detail detail;
	const char *cgroup; /* NULL for the job's; not valid in `take` */
	const void *argument; /* not valid in `take` */
	size_t tag; /* for the kind's own use */
};

struct mm_scan_kind {
	const char *purpose; /* for the log: "a scan for ..." */
	bool as_owner; /* it opens the user's files */
	bool prints; /* as in struct mm_worker_kind */
	size_t result_size;
	/* In the subprocess, before anything is read; may be NULL. False gives the scan up. */
	bool (*wait)(const struct mm_scan *scan);
	/* In the subprocess. `result` starts as zeros. False if there is none. */
	bool (*read)(const struct mm_scan *scan, struct mm_processes *processes, void *result);
	/* In the loop. `result` is NULL if there is none, or the scan failed. */
	void (*take)(const struct mm_scan *scan, const void *result);
};

/* If this is false, `take` is not called. */
bool mm_scan_start(struct mm_scan scan);

/* False while a kill is expected, if real-time priority is refused: see host/realtime.h. */
bool mm_scan_is_safe(const struct mm_job *job);

/* False if the job could reach memory.max while the page tables of `resident_bytes` are walked. */
bool mm_walk_is_safe(const struct mm_state *state, uint64_t resident_bytes);

bool mm_scan_is_running(const struct mm_job *job, const struct mm_scan_kind *kind);

/* Add the mappings of the largest process in the cgroup to the finding at that index. */
void mm_inspect_largest(struct mm_job *job, const char *cgroup, size_t index);

#endif
