#include "monitor/auto/learn.h"

#include "host/subprocess.h"
#include "monitor/auto/members.h"
#include "store/history.h"
#include "store/load.h"

#include <stdlib.h>

/* Publishing waits for this. */
#define LIMIT_MS 120000

static int learn(const void *argument)
{
	const struct mm_job *job = argument;
	struct mm_attempts all = { 0 };
	const struct mm_job_record *record =
		mm_store_load_own(&job->site.store, &job->state->record, MM_TOTALS, &all);

	if (record) {
		mm_history_add(&job->site.store, record);
		mm_members_size(job, record);
	}
	mm_attempts_release(&all);
	return EXIT_SUCCESS;
}

void mm_learn(const struct mm_job *job)
{
	const struct mm_launch *launch = &job->state->launch;

	if (!launch->is_lead || !launch->has_final_step || !job->state->sample.has_spec)
		return;
	/* Only an array's member calls slurmctld here. */
	if (job->state->sample.limits.spec.model == MM_MODEL_AUTO)
		mm_subprocess_run(LIMIT_MS, learn, job);
	else
		learn(job);
}
