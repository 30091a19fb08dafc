/* What the record says of the job as Slurm knows it: first from the node, then from slurmctld. */
#ifndef MM_MONITOR_STATE_FACTS_H
#define MM_MONITOR_STATE_FACTS_H

#include "monitor/state/job.h"
#include "slurm/description.h"

/* From a task's environment, so they may affect only its owner's records. */
void mm_facts_from_task(struct mm_job *job, const struct mm_step *step,
			const struct mm_message *facts);

void mm_facts_from_description(struct mm_job *job, const struct mm_description *description);

#endif
