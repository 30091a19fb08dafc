/*
 * What the monitor knows of its job. It lives in a file mapped from /run, so a monitor that
 * replaces a dead one goes on from the very last sample.
 */
#ifndef MM_MONITOR_STATE_H
#define MM_MONITOR_STATE_H

#include "monitor/governor.h"
#include "monitor/output.h"

struct mm_state {
	char layout[64];
	bool started; /* a step has run, so there is something to record */
	bool has_spec; /* the job has the option, and not just some step */
	bool is_lead;
	bool history_lost; /* an earlier monitor's state could not be read */
	char squeue[PATH_MAX];
	struct mm_meter meter;
	struct mm_governor governor;
	struct mm_output output;
	struct mm_node_record record; /* of finished steps; its lists are the arrays below */
	struct mm_step_record steps[MM_MAX_STEPS];
	struct mm_task_record tasks[MM_MAX_TASKS];
	struct mm_finding findings[MM_MAX_FINDINGS];
};

/* Map the state in the monitor's folder, or a blank one. */
struct mm_state *mm_state_open(const char *folder, struct mm_error *error);

#endif
