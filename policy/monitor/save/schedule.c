#include "monitor/save/schedule.h"

#define LONGEST_INTERVAL_MS 600000
/* With no higher peak, only the timeline has changed, so a save can wait this many intervals. */
#define INTERVALS_WHEN_FLAT 6

void mm_save_schedule_start(struct mm_save_schedule *schedule, uint64_t now_ms)
{
	if (schedule->interval_ms > 0)
		return;
	schedule->interval_ms = MM_FIRST_SAVE_MS;
	schedule->began_ms = now_ms;
}

static bool is_due_at_end(struct mm_save_schedule *schedule, const struct mm_job *job, bool grew)
{
	if (schedule->last_failed && !schedule->retried_at_end) {
		schedule->retried_at_end = true;
		return true;
	}
	return job->needs_save || grew || *job->state->output.pattern;
}

bool mm_save_is_due(struct mm_save_schedule *schedule, const struct mm_job *job, uint64_t now_ms)
{
	uint64_t rise_bytes = mm_sub_sat(job->state->sample.meter.estimator.peak.bytes,
					 schedule->saved_peak_bytes);
	bool is_behind = rise_bytes > 0 || schedule->last_failed;
	bool is_idle = !mm_job_has_running_step(job);
	/* Readers take an idle node's record as final, but adopted processes may still grow. */
	bool is_misleading =
		is_idle && rise_bytes > mm_peak_tolerance_bytes(schedule->saved_peak_bytes) / 4;
	uint64_t waited_ms = now_ms - schedule->began_ms;

	if (job->over)
		return is_due_at_end(schedule, job, rise_bytes > 0);
	/* The session may be short, and the script may end with it. */
	if (job->state->launch.has_session && !schedule->saved_session)
		return true;
	if ((job->needs_save || is_misleading) && waited_ms >= MM_FIRST_SAVE_MS)
		return true;
	if ((is_idle && !is_behind) ||
	    waited_ms < schedule->interval_ms * (is_behind ? 1 : INTERVALS_WHEN_FLAT))
		return false;
	schedule->interval_ms = mm_min(2 * schedule->interval_ms, LONGEST_INTERVAL_MS);
	return true;
}
