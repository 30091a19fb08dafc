/*
 * Messages between the plugin and the monitor: one packet each, of NUL-terminated key=value
 * fields. Upgrades happen under running jobs, so unknown keys and types are ignored, an absent
 * field is 0 or "", and the keys and numbers below never change their meaning.
 */
#ifndef MM_IPC_PROTOCOL_H
#define MM_IPC_PROTOCOL_H

#include "host/subprocess.h"
#include "measure/page-cache.h"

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
	MM_MESSAGE_PREPARE = 15, /* before Slurm writes limits or opens files; see PREPARED */
	/* From the monitor. */
	MM_MESSAGE_HELLO = 5,
	MM_MESSAGE_STARTED = 6,
	MM_MESSAGE_REFUSED = 7, /* the user's option does not fit; no task may run */
	MM_MESSAGE_UNABLE = 8, /* the node is at fault; tasks run under Slurm's limits */
	MM_MESSAGE_PRINT = 9,
	MM_MESSAGE_ENDED = 10,
	MM_MESSAGE_TASKS_READY = 11, /* after the last TASK, if STARTED said holds_tasks */
	MM_MESSAGE_BUSY = 14, /* the answer is still to come */
	MM_MESSAGE_PREPARED = 16, /* to a script, with its streams; to srun, once the job fits */
};

/* What a step's end means for its job. */
enum mm_role {
	MM_ROLE_INNER = 0, /* nothing: the job's script or shell ends it */
	MM_ROLE_FINAL = 1, /* the job ends with it */
	MM_ROLE_OPEN_ENDED = 2, /* under salloc: any step may be the last */
	MM_ROLE_STEP_ONLY = 3, /* the step has --mem-model, and its job does not */
};

/* Each field's name is its key. */
/* clang-format off */
#define MM_MESSAGE_FIELDS(NUMBER, TEXT) \
	NUMBER(version) \
	NUMBER(type) \
	/* START */ \
	NUMBER(job_id) \
	NUMBER(uid) \
	NUMBER(gid) \
	NUMBER(umask) \
	NUMBER(role) \
	NUMBER(report_level) /* the step's */ \
	NUMBER(job_prints_summary) \
	NUMBER(reports_step) /* this srun has a model or a report option of its own */ \
	NUMBER(is_lead) /* this node asks Slurm about the job */ \
	NUMBER(describes_job) /* FACTS will say enough until the job ends */ \
	NUMBER(is_resumed) /* its tasks run already, and an earlier monitor died */ \
	NUMBER(can_borrow) /* its tasks will be the kernel's first victims, if STARTED says so */ \
	NUMBER(expects_loan) /* they will be, whatever STARTED says */ \
	NUMBER(node_index) \
	NUMBER(node_count) \
	NUMBER(task_count) \
	NUMBER(job_request_bytes) \
	NUMBER(step_request_bytes) \
	/* These seven come from the job's environment, so they affect only its own advice. */ \
	NUMBER(request_per_cpu_bytes) \
	NUMBER(request_per_gpu_bytes) \
	NUMBER(planned_tasks) /* on this node */ \
	TEXT(submit_directory) \
	TEXT(script) /* as typed after sbatch */ \
	NUMBER(has_own_memory) /* enum mm_step_memory, of srun's memory option */ \
	TEXT(note) /* the retry state, as text; also in STARTED */ \
	NUMBER(cpus) /* the step's on this node */ \
	NUMBER(address_limit_bytes) /* that its tasks start under, if any */ \
	NUMBER(vsize_factor) /* Slurm's VSizeFactor */ \
	TEXT(arguments) /* the batch script's, each after a space; may be truncated */ \
	NUMBER(by_default) /* job_spec is the site's */ \
	NUMBER(is_implied) /* the model is `observe`, implied by another option */ \
	NUMBER(is_standalone) /* from `mem-model run`: there is no Slurm, and no store */ \
	NUMBER(outer_max_bytes) /* an ancestor cgroup's limit, if any */ \
	TEXT(origin) /* in a tree of our own: the cgroup that tasks come from */ \
	TEXT(cluster) \
	TEXT(node) \
	TEXT(step) \
	TEXT(job_cgroup) \
	TEXT(job_spec) \
	TEXT(step_spec) \
	TEXT(job_output) \
	TEXT(step_output) \
	TEXT(directory) \
	TEXT(groups) \
	TEXT(squeue) \
	/* START and TASK */ \
	TEXT(cgroup) \
	NUMBER(rank) \
	NUMBER(pid) /* of a task that has not run yet */ \
	/* FACTS; it may also give node_count, for the job */ \
	TEXT(job_name) \
	TEXT(account) \
	TEXT(partition) \
	TEXT(node_list) \
	NUMBER(start_time) \
	NUMBER(restart_count) \
	NUMBER(array_job_id) \
	NUMBER(array_task_id) \
	NUMBER(het_job_id) \
	NUMBER(has_gpus) \
	NUMBER(reads_request) /* the batch script does */ \
	NUMBER(names_streams) /* from a batch script's task, with the next two */ \
	TEXT(stdout_path) /* empty unless it is a file that Slurm would truncate */ \
	TEXT(stderr_path) \
	NUMBER(can_append) /* the job leaves it to the site whether Slurm truncates them */ \
	/* PREPARE */ \
	NUMBER(is_launch) /* of an srun step, in a job that may borrow */ \
	/* PREPARED */ \
	NUMBER(kept_streams) /* MM_STDOUT and MM_STDERR, to which a rerun appends; or in doubt */ \
	/* STARTED */ \
	NUMBER(holds_tasks) \
	NUMBER(may_borrow) /* the job may, so the kernel must kill it before any other */ \
	NUMBER(saved_attempt) /* whose output was kept for this one */ \
	/* END and TASKS_READY */ \
	NUMBER(failed) \
	/* END */ \
	NUMBER(wait_status) /* of the first task that failed */ \
	/* From the monitor: lines for the user. In a standalone START: the job's name. */ \
	TEXT(text)
/* clang-format on */

#define MM_DECLARE_NUMBER(name) uint64_t name;
#define MM_DECLARE_TEXT(name) const char *name;

struct mm_message {
	MM_MESSAGE_FIELDS(MM_DECLARE_NUMBER, MM_DECLARE_TEXT)
	struct mm_process_totals totals; /* in END */
};

/* Returns the packet's length, or -1 if it does not fit. */
ssize_t mm_message_encode(const struct mm_message *message, char *packet, size_t size);

/* The strings point into the packet. Fails on a malformed packet or another version. */
int mm_message_decode(const char *packet, size_t length, struct mm_message *message);

int mm_message_send(int fd, const struct mm_message *message);

/* Never blocks. Returns 1 for a message, 0 if none waits, and -1 if the peer is gone or garbled. */
int mm_message_receive(int fd, char packet[MM_PACKET_SIZE], struct mm_message *message);

#endif
