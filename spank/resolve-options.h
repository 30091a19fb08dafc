/* On a node: works out the job's options, this step's options, and the step's role. */
#ifndef MM_SPANK_RESOLVE_OPTIONS_H
#define MM_SPANK_RESOLVE_OPTIONS_H

#include "config/site.h"
#include "ipc/protocol.h"

#include <slurm/spank.h>
#include <stdbool.h>

struct mm_resolved_options {
	bool asked; /* this step is to be monitored */
	bool sets_limits; /* the job's or the step's model sets limits */
	bool profiles; /* its tasks preload the heap library */
	bool may_not_opt_out; /* the job asked for `off`, but the site's default applies */
	const char *needs_task_cgroups; /* the user's setting that needs them, or NULL */
};

/*
 * Set the START message's specs, outputs, report level, role and is_lead; its job_id and node_index
 * must be set. Checks every value, since the user can forge the variables.
 */
int mm_resolve_options(spank_t spank, uint32_t step_id, const struct mm_site *site,
		       struct mm_resolved_options *resolved, struct mm_message *start,
		       struct mm_error *error);

/* For the extern step, from the job's --mem-model or "". False if the job is not to be watched. */
bool mm_resolve_extern_options(const char *model, const struct mm_site *site,
			       struct mm_message *start, bool *sets_limits);

#endif
