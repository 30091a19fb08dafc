#include "monitor/save/live.h"

#include "clock.h"
#include "monitor/state/current.h"
#include "store/live.h"

#include <time.h>

#define INTERVAL_MS 1000

static void write_figures(int fd, const struct mm_state *state)
{
	struct mm_live live = { .record = state->record,
				.trace = { .rank = MM_UNKNOWN,
					   .timeline = state->sample.meter.timeline } };

	live.record.peak = state->sample.meter.estimator.peak;
	live.record.limits = state->sample.limits.planned;
	live.record.saved_time = (uint64_t)time(NULL);
	live.record.commands = live.commands;
	mm_current_add(state, &live.record);
	mm_live_write(fd, &live);
}

void mm_live_update(struct mm_live_writer *writer, const struct mm_job *job)
{
	uint64_t now_ms = mm_now_ms();
	bool has_ended;

	if (!mm_job_has_started(job) || job->state->launch.is_standalone)
		return;
	has_ended = job->state->record.end_time != MM_UNKNOWN;
	if (now_ms < writer->next_ms && has_ended == writer->has_written_end)
		return;
	writer->next_ms = now_ms + INTERVAL_MS;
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
