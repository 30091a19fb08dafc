#include "monitor/act/defer.h"

#include "core/interval.h"
#include "host/clock.h"
#include "monitor/state/job.h"

#include <poll.h>

#define LONGEST_HOLD_MS 1000

static bool is_near_max(const struct mm_job *job)
{
	const struct mm_state *state = job->state;

	/* In a tree of our own, slurmstepd is outside the job's cgroup. */
	if (job->base || !mm_job_has_running_step(job))
		return false;
	for (const struct mm_step *step = job->steps; step; step = step->next)
		if (step->phase == MM_STEP_RUNNING &&
		    mm_headroom_is_low(&step->meter.headroom, step->enforcer.in_force.max_bytes))
			return true;
	return mm_headroom_is_low(&state->meter.headroom, state->enforcer.in_force.max_bytes);
}

void mm_hold_renew(struct mm_job *job)
{
	job->state->hold.latest_end_ms = mm_now_ms() + LONGEST_HOLD_MS;
	mm_hold_review(job);
}

void mm_hold_review(struct mm_job *job)
{
	struct mm_hold *hold = &job->state->hold;

	hold->end_ms =
		mm_now_ms() < hold->latest_end_ms && is_near_max(job) ? hold->latest_end_ms : 0;
}

bool mm_hold_is_on(const struct mm_hold *hold)
{
	return mm_now_ms() < hold->end_ms;
}

void mm_hold_sit_out(const struct mm_hold *hold)
{
	while (mm_hold_is_on(hold))
		poll(NULL, 0, MM_FAST_TICK_MS);
}
