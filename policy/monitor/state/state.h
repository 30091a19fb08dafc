/*
 * What the monitor knows of its job. It lives in a file mapped from /run, so a monitor that
 * replaces a dead one goes on from the very last sample.
 */
#ifndef MM_MONITOR_STATE_STATE_H
#define MM_MONITOR_STATE_STATE_H

#include "core/file-use.h"
#include "core/starvation.h"
#include "monitor/act/defer.h"
#include "monitor/act/notify.h"
#include "monitor/detect/near-limit.h"
#include "monitor/detect/process-scan.h"
#include "monitor/limits/enforce.h"
#include "monitor/save/output.h"
#include "monitor/state/floor.h"
#include "report/bound.h"

struct mm_kill_tally {
	uint64_t accounted; /* of the kernel's count: told, or taken along with one that was */
	uint64_t not_ours; /* from before we watched */
	uint64_t counted_twice;
	uint64_t events; /* those told */
	uint64_t explained_ms;
	enum mm_bound_kind explained_kind;
	size_t many_place;
	bool outgrew; /* at least one was not the node's fault */
	bool cancelled;
};

struct mm_state {
	char layout[64];
	bool started; /* a step has run, so there is something to record */
	bool has_spec; /* the job has the option, and not just some step */
	bool is_lead;
	bool led_first_step;
	bool has_final_step; /* the job ends with a step that runs here */
	bool has_script;
	bool history_lost; /* an earlier monitor's state could not be read */
	bool locks_cleared;
	bool is_standalone; /* `mem-model run`: no Slurm, and no store */
	uint64_t command_pid; /* of that command, or of the batch script if it runs here */
	char origin[MM_CGROUP_PATH_SIZE]; /* in a tree of our own, where tasks come from */
	uint64_t gid;
	bool signal_missed; /* no step ran here to get it, though one elsewhere may have */
	char squeue[PATH_MAX];
	struct mm_meter meter;
	struct mm_enforcer enforcer;
	struct mm_watch watch;
	struct mm_kill_tally kills;
	struct mm_starvation starvation;
	struct mm_file_use file_use;
	struct mm_address_space address_space;
	struct mm_census_plan scan;
	struct mm_voice voice;
	struct mm_hold hold;
	struct mm_output output;
	struct mm_node_record record; /* of finished steps; its lists are the arrays below */
	struct mm_trace traces[MM_MAX_TRACES];
	struct mm_step_record steps[MM_MAX_STEPS];
	struct mm_task_record tasks[MM_MAX_TASKS];
	struct mm_finding findings[MM_MAX_FINDINGS];
	char node_list[MM_NODE_LIST_SIZE];
	struct mm_submission submission;
	char submit_directory[PATH_MAX];
	char arguments[MM_ARGUMENTS_SIZE]; /* only to cut them off the script's path */
};

/* Map the state in the monitor's folder, or a blank one. Children get it read-only. */
struct mm_state *mm_state_open(const char *folder, struct mm_error *error);

#endif
