/* Finding each OOM kill exactly once. */
#ifndef MM_MONITOR_SAMPLE_KILLS_H
#define MM_MONITOR_SAMPLE_KILLS_H

#include "measure/kmsg.h"
#include "monitor/sample/sample.h"
#include "report/findings.h"

/* Following /dev/kmsg for one job's OOM kills. Never blocks. */

struct mm_kernel_log {
	int fd; /* -1 if the log cannot be read */
	struct mm_kmsg_reader reader;
};

/* Start at the end of the log. `job_cgroup` must outlive `log`. */
void mm_kernel_log_open(struct mm_kernel_log *log, const char *job_cgroup);

/*
 * Finding each OOM kill exactly once. The kernel's log names the victim, but is rate-limited and
 * may be closed to us. The counters miss nothing, but name only a cgroup. So the log is read first,
 * and the counters account for the rest.
 */

struct mm_kill {
	char step_name[MM_WORD_SIZE];
	struct mm_step_sample *step; /* NULL if we do not watch it */
	struct mm_task_sample *task; /* NULL if not known */
	enum mm_bound_kind limit;
	bool has_task_max; /* the limit is the task's, and could be read */
	uint64_t task_max_bytes;
	const struct mm_kernel_kill *logged; /* or NULL */
};

struct mm_kill_source {
	struct mm_kernel_log log;
	uint64_t next_log_ms;
};

struct mm_kill_handler {
	void (*handle)(const struct mm_kill *kill, void *data);
	void *data;
};

/* After mm_read_job: pass each new kill to the handler. */
void mm_kills_read(struct mm_kill_source *source, struct mm_job_sample *job,
		   struct mm_kill_handler handler);

#endif
