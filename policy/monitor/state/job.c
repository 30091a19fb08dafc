#include "monitor/state/job.h"

#include <string.h>
#include <time.h>

bool mm_job_has_started(const struct mm_job *job)
{
	return job->state && job->state->started;
}

bool mm_job_is_open(const struct mm_job *job)
{
	return job->state && job->state->sample.meter.reader;
}

bool mm_job_has_running_step(const struct mm_job *job)
{
	return job->state && job->state->sample.steps;
}

struct mm_step *mm_job_script(const struct mm_job *job)
{
	struct mm_step *step = job->steps;

	while (step && strcmp(step->sample.record.step, "batch") != 0)
		step = step->next;
	return step;
}

void mm_job_mark_ended(struct mm_job *job)
{
	if (!job->state || job->state->record.end_time != MM_UNKNOWN)
		return;
	job->state->record.end_time = (uint64_t)time(NULL);
	job->needs_save = true;
}
