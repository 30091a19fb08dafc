/* What the monitor did about a finding. These lines of its details are printed at every level. */
#ifndef MM_REPORT_ACTIONS_H
#define MM_REPORT_ACTIONS_H

#include "core/signals.h"
#include "record/finding.h"

/* `step` is empty for the whole job. `is_standalone`: under `mem-model run`. */
void mm_explain_signal(const struct mm_signal *signal, const char *step, bool is_standalone,
		       struct mm_finding *finding);

/* The signal is for srun steps, and only the batch script runs on this node. */
void mm_explain_missed_signal(const struct mm_signal *signal, struct mm_finding *finding);

void mm_explain_cancel(const char *step, struct mm_finding *finding);
void mm_explain_task_kill(struct mm_finding *finding);
void mm_explain_failed_action(const char *reason, struct mm_finding *finding);

/* Whether this line of a finding's details is one of the above. */
bool mm_is_action(const char *line);

size_t mm_count_actions(const struct mm_finding *finding);

#endif
