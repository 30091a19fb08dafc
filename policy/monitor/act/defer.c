#include "monitor/act/defer.h"

#include "clock.h"
#include "core/interval.h"

#include <poll.h>

#define LONGEST_DEFERRAL_MS 1000

bool mm_is_near_max(const struct mm_job_sample *job)
{
	for (const struct mm_step_sample *step = job->steps; step; step = step->next)
		if (mm_headroom_is_low(&step->meter.headroom, step->limits.in_force.max_bytes))
			return true;
	/* Even with no step: an ssh session has none. */
	return mm_headroom_is_low(&job->meter.headroom, job->limits.in_force.max_bytes);
}

void mm_defer_renew(struct mm_job *job)
{
	job->state->deferral.latest_end_ms = mm_now_ms() + LONGEST_DEFERRAL_MS;
	mm_defer_review(job);
}

void mm_defer_review(struct mm_job *job)
{
	struct mm_deferral *deferral = &job->state->deferral;
	/* In a tree of our own, slurmstepd is outside the job's cgroup. */
	bool defers = !job->base && mm_now_ms() < deferral->latest_end_ms &&
		      mm_is_near_max(&job->state->sample);

	deferral->end_ms = defers ? deferral->latest_end_ms : 0;
}

bool mm_defer_is_on(const struct mm_deferral *deferral)
{
	return mm_now_ms() < deferral->end_ms;
}

void mm_defer_wait(const struct mm_deferral *deferral)
{
	while (mm_defer_is_on(deferral))
		poll(NULL, 0, MM_FAST_TICK_MS);
}
