/*
 * Messages between the plugin and the monitor: one packet each, of NUL-terminated key=value
 * fields. Upgrades happen under running jobs, so unknown keys and types are ignored, an absent
 * field is 0 or "", and the numbers below never change.
 */
#ifndef MM_IPC_PROTOCOL_H
#define MM_IPC_PROTOCOL_H

#include "core/file-use.h"
#include "host/owner.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define MM_PROTOCOL_VERSION 1
#define MM_PACKET_SIZE 32768
#define MM_ARGUMENTS_SIZE 256

/* For kept_streams, if slurmctld has not answered. */
#define MM_STREAMS_IN_DOUBT 4

/* The monitor gets its listening socket here. */
#define MM_LISTENER_FD 3

enum mm_message_type {
	/* From the plugin. */
	MM_MESSAGE_START = 1, /* answered by STARTED, REFUSED or UNABLE */
	MM_MESSAGE_TASK = 2,
	MM_MESSAGE_END = 3, /* answered by ENDED */
	MM_MESSAGE_JOB_END = 4, /* likewise */
	MM_MESSAGE_FACTS = 12, /* from the step's first task, before it runs */
	MM_MESSAGE_RESIZE = 13, /* Slurm has changed job_request_bytes */
	MM_MESSAGE_PREPARE = 15, /* before Slurm opens the output files; answered by PREPARED */
	/* From the monitor. */
	MM_MESSAGE_HELLO = 5,
	MM_MESSAGE_STARTED = 6,
	MM_MESSAGE_REFUSED = 7, /* the user's option does not fit; no task may run */
	MM_MESSAGE_UNABLE = 8, /* the node is at fault; tasks run under Slurm's limits */
	MM_MESSAGE_PRINT = 9,
	MM_MESSAGE_ENDED = 10,
	MM_MESSAGE_TASKS_READY = 11, /* after the last TASK, if STARTED said holds_tasks */
	MM_MESSAGE_BUSY = 14, /* the answer is still to come */
	MM_MESSAGE_PREPARED = 16,
};

/* What a step's end means for its job. */
enum mm_role {
	MM_ROLE_INNER = 0, /* nothing: the job's script or shell ends it */
	MM_ROLE_FINAL = 1, /* the job ends with it */
	MM_ROLE_OPEN_ENDED = 2, /* under salloc: any step may be the last */
	MM_ROLE_STEP_ONLY = 3, /* the step has --mem-model, and its job does not */
};

struct mm_message {
	uint64_t version;
	uint64_t type;
	/* START */
	uint64_t job_id;
	uint64_t uid;
	uint64_t gid;
	uint64_t umask;
	uint64_t role;
	uint64_t report_level; /* the step's */
	uint64_t job_report_level; /* plus one, since older plugins send none */
	uint64_t reports_step; /* this srun has a model or a report option of its own */
	uint64_t is_lead; /* this node asks Slurm about the job */
	uint64_t describes_job; /* FACTS will say enough until the job ends */
	uint64_t is_resumed; /* its tasks run already, and an earlier monitor died */
	uint64_t node_index;
	uint64_t node_count;
	uint64_t task_count;
	uint64_t job_request_bytes;
	uint64_t step_request_bytes;
	/* These seven come from the job's environment, so they affect only its own advice. */
	uint64_t request_per_cpu_bytes;
	uint64_t request_per_gpu_bytes;
	uint64_t planned_tasks; /* on this node */
	const char *submit_directory;
	const char *script; /* as typed after sbatch */
	uint64_t has_own_memory; /* enum mm_step_memory, of srun's memory option */
	const char *note; /* as mm_note_format writes it; also in STARTED */
	uint64_t cpus; /* the step's on this node */
	uint64_t address_limit_bytes; /* that its tasks start under, if any */
	uint64_t vsize_factor; /* Slurm's VSizeFactor */
	const char *arguments; /* the batch script's, each after a space; may be truncated */
	uint64_t by_default; /* job_spec is the site's */
	uint64_t is_implied; /* the model is `observe`, implied by another option */
	uint64_t is_standalone; /* from `mem-model run`: there is no Slurm, and no store */
	uint64_t outer_max_bytes; /* an ancestor cgroup's limit, if any */
	const char *origin; /* in a tree of our own: the cgroup that tasks come from */
	const char *cluster;
	const char *node;
	const char *step;
	const char *job_cgroup;
	const char *job_spec;
	const char *step_spec;
	const char *job_output;
	const char *step_output;
	const char *directory;
	const char *groups;
	const char *squeue;
	/* START and TASK */
	const char *cgroup;
	uint64_t rank;
	uint64_t pid; /* of a task that has not run yet */
	/* FACTS; it may also give node_count, for the job */
	const char *job_name;
	const char *account;
	const char *partition;
	const char *node_list;
	uint64_t start_time;
	uint64_t restart_count;
	uint64_t array_job_id;
	uint64_t array_task_id;
	uint64_t het_job_id;
	uint64_t reads_request; /* the batch script does */
	uint64_t names_streams; /* from a batch script's task, with the next two */
	const char *stdout_path; /* empty unless it is a file that Slurm would truncate */
	const char *stderr_path;
	uint64_t can_append; /* the job leaves it to the site whether Slurm truncates them */
	/* PREPARED */
	uint64_t kept_streams; /* MM_STDOUT and MM_STDERR, to which a rerun appends; or in doubt */
	/* STARTED */
	uint64_t holds_tasks;
	uint64_t saved_attempt; /* whose output was kept for this one */
	/* END and TASKS_READY */
	uint64_t failed;
	/* END */
	uint64_t wait_status; /* of the first task that failed */
	struct mm_process_totals totals;
	/* From the monitor: lines for the user. In a standalone START: the job's name. */
	const char *text;
};

/* Returns the packet's length, or -1 if it does not fit. */
ssize_t mm_message_encode(const struct mm_message *message, char *packet, size_t size);

/* The strings point into the packet. Fails on a malformed packet or another version. */
int mm_message_decode(const char *packet, size_t length, struct mm_message *message);

int mm_message_send(int fd, const struct mm_message *message);

/* Never blocks. Returns 1 for a message, 0 if none waits, and -1 if the peer is gone or garbled. */
int mm_message_receive(int fd, char packet[MM_PACKET_SIZE], struct mm_message *message);

#endif
