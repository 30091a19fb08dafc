#include "monitor/save/schedule.h"

#include "clock.h"
#include "monitor/state/snapshot.h"
#include "store/live.h"

#include <time.h>

#define LONGEST_INTERVAL_MS 600000
/* With no higher peak, only the timeline has changed, so a save can wait this many intervals. */
#define INTERVALS_WHEN_FLAT 6
/* A job, on all its nodes together, earns one save for a moved need in this time. */
#define BUDGET_MS UINT64_C(200000)
/* It starts with this many, but with at least one for each node. */
#define BURST_SAVES 6
/* Long enough for a scan of the commands to have seen the new level. */
#define SETTLE_MS 1200
#define UNSETTLED_MS 10000

#define LIVE_INTERVAL_MS 1000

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

static bool differs_by_a_tenth(uint64_t a_bytes, uint64_t b_bytes)
{
	return mm_max(a_bytes, b_bytes) - mm_min(a_bytes, b_bytes) >=
	       mm_max(b_bytes / 10, 4 * MM_MIB);
}

static uint64_t node_count_of(const struct mm_job *job)
{
	uint64_t count = mm_known_or(job->state->record.job.node_count, 1);

	for (const struct mm_step *step = job->steps; step; step = step->next)
		count = mm_max(count, step->node_count);
	return mm_max(count, 1);
}

/* For `watch` on other nodes. It waits for the need to settle, so that one move costs one save. */
static bool is_due_for_move(struct mm_save_schedule *schedule, const struct mm_job *job,
			    uint64_t now_ms)
{
	uint64_t need_bytes = mm_meter_need_bytes(&job->state->sample.meter);
	uint64_t cost_ms;

	if (differs_by_a_tenth(need_bytes, schedule->level_bytes)) {
		schedule->level_bytes = need_bytes;
		schedule->level_ms = now_ms;
	}
	if (!differs_by_a_tenth(need_bytes, schedule->saved_need_bytes)) {
		schedule->moved_ms = 0;
		return false;
	}
	schedule->moved_ms =
		mm_max(schedule->moved_ms ? schedule->moved_ms : now_ms, schedule->began_ms);
	cost_ms = BUDGET_MS * node_count_of(job);
	if (now_ms < mm_min(mm_max(schedule->level_ms, schedule->moved_ms) + SETTLE_MS,
			    schedule->moved_ms + UNSETTLED_MS) ||
	    schedule->paid_until_ms > now_ms + (BURST_SAVES - 1) * BUDGET_MS)
		return false;
	schedule->paid_until_ms = mm_max(schedule->paid_until_ms, now_ms) + cost_ms;
	return true;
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
		return is_due_for_move(schedule, job, now_ms);
	schedule->interval_ms = mm_min(2 * schedule->interval_ms, LONGEST_INTERVAL_MS);
	return true;
}

static void write_figures(int fd, const struct mm_state *state)
{
	struct mm_live live = { .record = state->record,
				.trace = { .rank = MM_UNKNOWN,
					   .timeline = state->sample.meter.timeline } };

	live.record.peak = state->sample.meter.estimator.peak;
	live.record.limits = state->sample.limits.planned;
	live.record.saved_time = (uint64_t)time(NULL);
	live.record.commands = live.commands;
	if (state->profiles.current.count > 0)
		live.profiles = state->profiles.current;
	mm_snapshot_add_current(state, &live.record);
	mm_live_write(fd, &live);
}

void mm_save_live(struct mm_live_writer *writer, const struct mm_job *job)
{
	uint64_t now_ms = mm_now_ms();
	bool has_ended;

	if (!mm_job_has_started(job) || job->state->launch.is_standalone)
		return;
	has_ended = job->state->record.end_time != MM_UNKNOWN;
	if (now_ms < writer->next_ms && has_ended == writer->has_written_end)
		return;
	writer->next_ms = now_ms + LIVE_INTERVAL_MS;
	writer->has_written_end = has_ended;
	if (writer->fd <= 0) {
		bool is_first_try = writer->fd == 0;

		writer->fd = mm_live_create(writer->name, job->state->record.job.uid);
		if (writer->fd < 0 && is_first_try)
			mm_log(MM_LOG_WARNING,
			       "watch and metrics will lag: cannot create a file in %s: %m",
			       MM_LIVE_DIR);
	}
	if (writer->fd > 0)
		write_figures(writer->fd, job->state);
}
