#include "monitor/auto/learn.h"

#include "core/log.h"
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
	struct mm_error error;

	if (!record)
		mm_log(MM_LOG_WARNING,
		       "auto learns nothing from this job, since its record cannot be read back");
	else if (mm_history_add(&job->site.store, record, &error) < 0)
		mm_log(MM_LOG_WARNING, "this job is missing from its history: %s", error.text);
	if (record)
		mm_members_size(job, record);
	mm_attempts_release(&all);
	return EXIT_SUCCESS;
}

/* Only `auto` calls slurmctld here, and so needs a time limit. */
static void learn_in_subprocess(const struct mm_job *job)
{
	struct mm_subprocess subprocess;

	if (mm_subprocess_start(&subprocess, LIMIT_MS, learn, job) < 0) {
		mm_log(MM_LOG_WARNING,
		       "auto learns nothing from this job: cannot start a process: %m");
		return;
	}
	if (!mm_subprocess_wait(&subprocess))
		mm_log(MM_LOG_WARNING,
		       "auto may not have sized this job's array: it crashed, or waited %d s for "
		       "slurmctld or the store",
		       LIMIT_MS / 1000);
	mm_subprocess_clear(&subprocess);
}

void mm_learn(const struct mm_job *job)
{
	const struct mm_state *state = job->state;
	bool is_auto = state->sample.has_spec && state->sample.limits.spec.model == MM_MODEL_AUTO;

	if (!state->launch.is_lead)
		return;
	if (!state->launch.has_final_step || !state->sample.has_spec)
		mm_log(is_auto ? MM_LOG_INFO : MM_LOG_DEBUG,
		       "this job joins no history, since only those of sbatch and srun do");
	else if (is_auto)
		learn_in_subprocess(job);
	else
		learn(job);
}
