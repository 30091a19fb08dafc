/* On a node: which options govern the job and which this step, and the step's part in the job. */
#ifndef MM_SPANK_RESOLVE_OPTIONS_H
#define MM_SPANK_RESOLVE_OPTIONS_H

#include "config/site.h"
#include "ipc/protocol.h"

#include <slurm/spank.h>
#include <stdbool.h>

struct mm_resolved_options {
	bool asked; /* the user wants this step watched */
	bool sets_limits; /* the job's model does, or the step's */
	bool may_not_opt_out; /* the job tried to, and has the site's default all the same */
	const char *needs_task_cgroups; /* the user's word that does, or NULL */
};

/*
 * Set the START message's specs, outputs, report level, role and is_lead; its job_id and node_index
 * must be set. Fails on a bad value: the user can forge every carrier.
 */
int mm_resolve_options(spank_t spank, uint32_t step_id, const struct mm_site *site,
		       struct mm_resolved_options *resolved, struct mm_message *start,
		       struct mm_error *error);

#endif
