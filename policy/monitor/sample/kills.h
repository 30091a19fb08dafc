/*
 * Finding each OOM kill exactly once, without blocking. The kernel's log names the victim, but is
 * rate-limited and may be closed to us. The counters miss nothing, but name only a cgroup. So the
 * log is read first, and the counters account for the rest.
 */
#ifndef MM_MONITOR_SAMPLE_KILLS_H
#define MM_MONITOR_SAMPLE_KILLS_H

#include "measure/kmsg.h"
#include "monitor/sample/sample.h"
#include "report/findings.h"

struct mm_kernel_log {
	int fd; /* -1 if the log cannot be read */
	struct mm_kmsg_reader reader;
	uint64_t next_read_ms;
};

struct mm_kill {
	char step_name[MM_WORD_SIZE];
	struct mm_step_sample *step; /* NULL if we do not watch it */
	struct mm_task_sample *task; /* NULL if not known */
	enum mm_bound_kind limit;
	bool has_task_max; /* the limit is the task's, and could be read */
	uint64_t task_max_bytes;
	const struct mm_kernel_kill *logged; /* or NULL */
};

typedef void mm_kill_handler(const struct mm_kill *kill, void *data);

/* Start at the end of the log. `job_cgroup` must outlive `log`. */
void mm_kills_open_log(struct mm_kernel_log *log, const char *job_cgroup);

/* After mm_read_job: pass each new kill to the handler. */
void mm_kills_read(struct mm_kernel_log *log, struct mm_job_sample *job, mm_kill_handler *handle,
		   void *data);

#endif
