/* The job that a monitor watches. */
#ifndef MM_MONITOR_STATE_JOB_H
#define MM_MONITOR_STATE_JOB_H

#include "config/site.h"
#include "host/subprocess.h"
#include "limits/lending.h"
#include "measure/commands.h"
#include "monitor/state/state.h"
#include "monitor/state/step.h"

/* For check/processes. A monitor that takes over starts anew, when it is told of the steps. */
struct mm_sizer_search {
	bool has_started;
	bool is_due;
	int readers_fd; /* -1 if the readers of the limits cannot be watched */
	size_t reading_programs; /* those readers that were the user's, and still ran */
	uint64_t faulted_bytes; /* the job's, when that was last read */
	/* The latest pids that read a limit, and the latest commands. */
	struct mm_recent {
		uint64_t keys[2 * MM_MAX_COMMANDS];
		size_t added;
	} readers, commands;
};

struct mm_workers;

/* For retry/. A monitor that takes over is told of the script's end again. */
struct mm_retrying {
	bool script_has_ended;
	bool script_failed;
	uint64_t hold_until_ms;
	bool has_said_late;
	struct mm_subprocess grower;
};

/* For save/quick-end. */
struct mm_quick_end {
	uint64_t task_pid; /* of a task of the final step; 0 if unknown */
	bool survives_sigterm; /* that task, when it was last seen */
	bool is_ruled_out; /* a step has failed, or the job has GPUs */
	uint64_t query_ms; /* when to ask slurmctld about a quick end; else 0 */
};

/* For borrow/lender. Start from zeros. */
struct mm_lender {
	bool has_fd;
	int lock_fd;
	bool has_lock;
	uint64_t next_look_ms;
	uint64_t next_survey_ms; /* at the latest */
	uint64_t total_bytes; /* these three are the node's, at the last survey */
	uint64_t spare_bytes;
	uint64_t allocated_bytes;
	uint64_t jobs_max_bytes; /* as in struct mm_node_memory; 0 until slurmctld has answered */
	uint64_t next_ask_ms;
	struct mm_eviction eviction;
};

/* For act/profiler and check/profile. All zeros unless it runs. */
struct mm_profiler {
	pid_t pid;
	int fd;
	size_t unanswered; /* requests */
	uint64_t deadline_ms; /* for the next reply */
	uint64_t asked_ms; /* these four are the job's, at the last request for its processes */
	uint64_t need_bytes;
	uint64_t faulted_bytes;
	uint64_t refaulted_bytes;
	uint64_t cpu_ms; /* these two are from its answer */
	bool is_still; /* nothing was growing */
	bool needs_tick; /* it has freed tables since the job's last sample */
};

struct mm_job {
	const char *name; /* of the monitor's folder */
	struct mm_state *state; /* NULL if the monitor cannot work; `error` says why */
	struct mm_error error;
	struct mm_site site;
	struct mm_error site_error; /* if the site's settings are broken */
	const char *base; /* of a tree of our own; NULL in Slurm's */
	struct mm_step *steps; /* all that are connected, oldest first */
	struct mm_kernel_log kernel_log;
	struct mm_workers *workers;
	struct mm_retrying retrying;
	struct mm_lender lender;
	struct mm_quick_end quick_end;
	struct mm_sizer_search sizer_search;
	struct mm_profiler profiler;
	char groups[MM_GROUPS_SIZE]; /* of the job's owner */
	bool has_failed_scan;
	uint64_t kills_at_smaps_read;
	uint64_t interval_ms;
	uint64_t next_tick_ms;
	uint64_t next_enforce_ms;
	bool fails_to_enforce;
	bool needs_save; /* for more than a higher peak */
	bool is_saving;
	bool needs_end_query; /* Slurm is to be asked whether it has ended the job */
	bool over; /* no more steps will come */
};

bool mm_job_has_started(const struct mm_job *job);

/* Whether its cgroup is being read. */
bool mm_job_is_open(const struct mm_job *job);

bool mm_job_has_running_step(const struct mm_job *job);

/* The batch script's step, or NULL. */
struct mm_step *mm_job_script(const struct mm_job *job);

/* Record the time of the job's end on this node, unless it has one. */
void mm_job_mark_ended(struct mm_job *job);

#endif
