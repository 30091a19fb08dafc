/*
 * What the monitor knows of its job. It lives in a file mapped from /run, so a monitor that
 * replaces a dead one goes on from the very last sample.
 */
#ifndef MM_MONITOR_STATE_STATE_H
#define MM_MONITOR_STATE_STATE_H

#include "ipc/protocol.h"
#include "limits/retry.h"
#include "measure/page-cache.h"
#include "monitor/detect/near-limit.h"
#include "monitor/detect/oom.h"
#include "monitor/detect/process-scan.h"
#include "monitor/detect/starvation.h"
#include "monitor/sample/sample.h"
#include "monitor/state/step.h"

#include <stdatomic.h>

/* Under VSizeFactor, the job's next request must fit its largest address space. */
struct mm_address_space {
	double request_ratio; /* the request over the lowest limit that VSizeFactor set; else 0 */
	uint64_t top_virtual_bytes; /* these two are the most that a scan saw in any one process */
	uint64_t top_resident_bytes;
};

/* From the steps' START and TASK messages. */
struct mm_launch {
	bool is_lead; /* this node asks Slurm about the job, and publishes it */
	bool led_first_step;
	bool is_first_node; /* of the job; only the extern step says so */
	bool has_run_step; /* other than the extern step */
	bool has_final_step; /* the job ends with a step that runs here */
	bool final_step_has_ended;
	bool has_script;
	bool describes_job; /* that step's task sends the job's facts */
	bool has_description; /* from slurmctld */
	bool is_standalone; /* `mem-model run`: no Slurm, and no store */
	bool has_session; /* no step runs here, but an ssh session does */
	uint64_t command_pid; /* of that command, or of the batch script if it runs here */
	uint64_t gid;
	char origin[MM_CGROUP_PATH_SIZE]; /* of tasks that we move to a tree of our own */
	char squeue[PATH_MAX];
};

struct mm_detectors {
	struct mm_near_limit_detector near_limit;
	struct mm_oom_detector oom;
	struct mm_starvation_detector starvation;
	struct mm_scan_schedule scans;
};

enum mm_topic { MM_TOPIC_KILLS, MM_TOPIC_WARNINGS, MM_TOPICS };

/* What a node that needs a lock may print on a topic. */
enum mm_permit {
	MM_PERMIT_UNASKED,
	MM_PERMIT_ASKING,
	MM_PERMIT_ALL,
	MM_PERMIT_ONE_LINE, /* there is no shared store to lock, and the step has many nodes */
	MM_PERMIT_NONE,
};

/* For act/notify. The arrays run parallel to the record's findings. */
struct mm_print_queue {
	bool pending[MM_MAX_FINDINGS];
	bool only_if_full[MM_MAX_FINDINGS];
	size_t printed_details[MM_MAX_FINDINGS]; /* in bytes */
	bool printed_remedy[MM_MAX_FINDINGS];
	enum mm_permit permits[MM_TOPICS];
	bool has_dropped; /* a finding, for lack of room */
	bool store_is_shared; /* false until a lock has shown it */
	bool has_step_line; /* the job's output has a step's peak */
};

/* For act/notify. Subprocesses see it change. */
struct mm_deferral {
	uint64_t latest_end_ms;
	_Atomic uint64_t end_ms; /* the same, or 0 while the job is not near memory.max */
	_Atomic uint64_t ms_to_max; /* for the job or any step, at its present pace */
	uint64_t kill_expected_until_ms; /* set as it comes right up to memory.max; else 0 */
};

/* What must not be done twice, even by a monitor that takes over. */
struct mm_actions {
	bool signalled; /* the job's signal has gone to the whole job, or to its script */
	bool signal_missed; /* no step ran here to get it, though one elsewhere may have */
	bool must_cancel; /* oom=job applies to some kill */
	bool cancelled;
	bool locks_cleared;
	unsigned smaps_reads;
	size_t kill_count_index; /* of the finding that counts the kills that are not listed */
};

/* For retry/. Sizes are per node or per CPU, as the job asks. */
struct mm_retry_progress {
	struct mm_retry_state submitted; /* from the job's environment */
	struct mm_retry_state current;
	uint64_t attempt; /* from 1; 0 until slurmctld has answered */
	uint64_t bytes; /* the attempt's request; likewise */
	bool has_comment; /* the retry state was in one of the job's comments */
	bool has_user_comment; /* that one is not AdminComment */
	bool knows_streams;
	unsigned shared_streams; /* as in struct mm_description */
	uint64_t deadline_time; /* the time limit of a job below its typed request; else 0 */
	bool has_reached_deadline;
	enum mm_retry_cause kill; /* the worst on this node */
	bool stops_at_kill; /* as far as this node has been told */
	bool has_stopping_kill; /* one that stops such an attempt */
	size_t changes; /* counts the kills that call for a new decision */
	size_t handled_changes;
	size_t kill_index; /* of the latest kill's finding */
	bool is_requeued;
	bool is_settled; /* the script has ended, and all is decided */
};

/* For borrow/loan and check/take-back. */
struct mm_borrowing {
	uint64_t unit_bytes; /* the record's loan_bytes, per node or per CPU; 0 with no loan */
	bool needs_typed_limit; /* it was lowered although it sizes itself */
	bool has_typed_limit;
	uint64_t oom_events; /* of the job's own cgroup, at the last tick */
	bool is_spinning; /* they rose then, with the job well under its limit */
};

/* The batch script's stdout and stderr, if they are to be kept at a retry. */
struct mm_streams {
	char paths[2][PATH_MAX];
	char groups[MM_GROUPS_SIZE]; /* of their owner */
};

struct mm_state {
	char layout[64];
	bool started; /* a step has started, so there is something to record */
	bool history_lost; /* an earlier monitor's state could not be read */
	uint64_t earlier_kills; /* from before we watched the job */
	struct mm_launch launch;
	struct mm_job_sample sample;
	struct mm_attribution attribution;
	uint64_t profiled_top_bytes; /* the highest need at which the profiler was asked */
	struct mm_file_use file_use;
	struct mm_address_space address_space;
	struct mm_detectors detectors;
	struct mm_print_queue print_queue;
	struct mm_deferral deferral;
	struct mm_actions actions;
	struct mm_retry_progress retry;
	struct mm_borrowing borrowing;
	struct mm_step_flags step_flags;
	struct mm_output output;
	struct mm_node_record record; /* of finished steps; its lists are the arrays below */
	struct mm_trace traces[MM_MAX_TRACES];
	/* The rest is never cleared, so it takes memory only as it is used. */
	struct mm_step_record steps[MM_MAX_STEPS];
	struct mm_task_record tasks[MM_MAX_TASKS];
	struct mm_finding findings[MM_MAX_FINDINGS];
	struct mm_profiles profiles;
	char node_list[MM_NODE_LIST_SIZE];
	struct mm_submission submission;
	struct mm_streams streams;
	char submit_directory[PATH_MAX];
	char arguments[MM_ARGUMENTS_SIZE]; /* only to cut them off the script's path */
};

/* Raise the record's floor to what this step and its keys need. Call it once the step runs. */
void mm_state_raise_floor(struct mm_state *state, struct mm_step_sample *step,
			  const struct mm_message *start);

/* Whether srun was given a size that does not follow the job's request. */
bool mm_state_has_own_request(const struct mm_state *state, const struct mm_message *start);

static inline bool mm_state_may_borrow(const struct mm_state *state)
{
	return state->borrowing.unit_bytes > 0;
}

/* Whether the job has less than its typed request. */
bool mm_state_is_lowered(const struct mm_state *state);

/* Map the state in the monitor's folder, or a blank one. Subprocesses get it read-only. */
struct mm_state *mm_state_open(const char *folder, struct mm_error *error);

#endif
