/*
 * The node's list of jobs that may borrow: a small file in each one's folder in /run. Any monitor
 * may stop any of these jobs, and notes that in its file. So a job's own monitor need not be alive.
 */
#ifndef MM_MONITOR_BORROW_LEDGER_H
#define MM_MONITOR_BORROW_LEDGER_H

#include "base/log.h"
#include "limits/lending.h"

struct mm_ledger_entry {
	char name[64]; /* of the monitor's folder */
	uint64_t job_id;
	uint64_t cgroup_id;
	uint64_t request_bytes;
	uint64_t began_ms;
	uint64_t nodes;
	uint64_t taken_back; /* enum mm_take_back */
	uint64_t stopped_ms;
	uint64_t stopped_bytes; /* its need then */
};

int mm_ledger_add(const struct mm_ledger_entry *entry, struct mm_error *error);

/* False if that job has none. */
bool mm_ledger_read(const char *name, struct mm_ledger_entry *entry);

/* Returns all entries, for the caller to free. */
struct mm_ledger_entry *mm_ledger_list(size_t *count);

/* Call this before the job is stopped. Of several marks, the first counts. */
int mm_ledger_mark(const char *name, enum mm_take_back reason, uint64_t need_bytes,
		   struct mm_error *error);

#endif
