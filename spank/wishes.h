/* On a node: which options govern the job and which this step, and the step's part in the job. */
#ifndef MM_SPANK_WISHES_H
#define MM_SPANK_WISHES_H

#include "core/error.h"
#include "monitor/protocol.h"

#include <slurm/spank.h>
#include <stdbool.h>

struct mm_wishes {
	bool asked; /* the user wants this step watched */
	bool kills_tasks;
	bool limits_job; /* the job's model is `shared` */
	bool limits_step; /* the step's is */
};

/*
 * Set the START message's specs, outputs, report level, role and is_lead; its job_id and node_index
 * must be set. Fails on a bad value: the user can forge every carrier.
 */
int mm_wishes_read(spank_t spank, uint32_t step_id, struct mm_wishes *wishes,
		   struct mm_message *start, struct mm_error *error);

#endif
