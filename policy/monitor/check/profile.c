#include "monitor/check/profile.h"

#include "base/text.h"
#include "monitor/act/inspect.h"
#include "monitor/act/notify.h"
#include "monitor/act/profiler.h"

#include <string.h>

#define INTERVAL_MS 1000
#define QUIET_INTERVAL_MS 10000
/* The profiler then takes 2% of a CPU, or a fifth while the need leaps. */
#define PAUSE_PER_CPU_MS 50
#define PAUSE_PER_CPU_MS_IN_LEAP 5
#define LONGEST_PAUSE_MS 60000
#define MOVEMENT_BYTES MM_MIB

void mm_profile_start_step(struct mm_job *job, const struct mm_step *step)
{
	struct mm_profiles *profiles = &job->state->profiles;
	struct mm_error error;

	if (!mm_spec_profiles(&job->state->sample.limits.spec, &step->sample.spec))
		return;
	profiles->are_wanted = true;
	profiles->have_gap |= step->is_resumed;
	if (mm_profiler_start(job, &error) < 0)
		mm_log(MM_LOG_WARNING, "the job is not profiled: %s", error.text);
}

/* Before a kill, a job may spend a long time reading its own libraries again and again. */
static bool is_thrashing(const struct mm_job *job)
{
	const struct mm_job_sample *sample = &job->state->sample;

	return sample->meter.estimator.last.refaulted_bytes >
		       job->profiler.refaulted_bytes + MOVEMENT_BYTES &&
	       mm_meter_need_bytes(&sample->meter) > sample->limits.in_force.max_bytes / 4 * 3;
}

static struct mm_profiler_request request_for(const struct mm_job *job,
					      enum mm_profiler_topic topic)
{
	const struct mm_job_sample *sample = &job->state->sample;

	return (struct mm_profiler_request){ .topic = topic,
					     .elapsed_ms = mm_meter_latest(&sample->meter).time_ms,
					     .need_bytes = mm_meter_need_bytes(&sample->meter),
					     .is_near_max = mm_is_near_max(sample),
					     .is_stalled =
						     mm_is_near_max(sample) || is_thrashing(job) };
}

static uint64_t pause_ms(const struct mm_profiler *profiler, const struct mm_meter *meter,
			 uint64_t top_bytes)
{
	uint64_t need_bytes = mm_meter_need_bytes(meter);
	bool has_moved =
		meter->estimator.last.faulted_bytes > profiler->faulted_bytes + MOVEMENT_BYTES ||
		need_bytes + MOVEMENT_BYTES < profiler->need_bytes;

	/* A new peak may be brief, or end in a kill. */
	if (need_bytes > top_bytes + mm_max(top_bytes / 16, MM_LEAST_PROFILED_BYTES / 2))
		return profiler->cpu_ms * PAUSE_PER_CPU_MS_IN_LEAP;
	return mm_max(profiler->cpu_ms * PAUSE_PER_CPU_MS,
		      has_moved || !profiler->is_still ? INTERVAL_MS : QUIET_INTERVAL_MS);
}

void mm_check_profile(struct mm_job *job)
{
	struct mm_profiler *profiler = &job->profiler;
	const struct mm_meter *meter = &job->state->sample.meter;
	struct mm_profiler_request request;

	profiler->needs_tick = false;
	if (!profiler->pid || profiler->unanswered > 0 || !mm_job_has_running_step(job) ||
	    mm_meter_latest(meter).time_ms <
		    profiler->asked_ms +
			    mm_min(pause_ms(profiler, meter, job->state->profiled_top_bytes),
				   LONGEST_PAUSE_MS) ||
	    !mm_scan_is_safe(job))
		return;
	request = request_for(job, MM_PROFILE_RUNNING);
	mm_profiler_ask(profiler, &request);
	profiler->asked_ms = request.elapsed_ms;
	profiler->need_bytes = request.need_bytes;
	profiler->faulted_bytes = meter->estimator.last.faulted_bytes;
	profiler->refaulted_bytes = meter->estimator.last.refaulted_bytes;
}

void mm_profile_kill(struct mm_job *job, const struct mm_kill *kill,
		     const struct mm_finding *finding)
{
	struct mm_profiler_request request = request_for(job, MM_PROFILE_VICTIM);

	request.need_bytes = mm_level_bytes(mm_meter_recent(&job->state->sample.meter));
	if (kill->logged)
		request.victim = kill->logged->victim;
	MM_COPY(request.step, kill->step_name);
	request.rank = kill->step && !kill->step->has_one_task ? finding->rank : MM_UNKNOWN;
	mm_profiler_ask(&job->profiler, &request);
}

void mm_profile_end_step(struct mm_job *job)
{
	const struct mm_profiler_request request = request_for(job, MM_PROFILE_NOTHING);

	mm_profiler_ask(&job->profiler, &request);
}

static bool is_growing(const struct mm_profile *profiles, size_t count)
{
	for (const struct mm_profile *profile = profiles; profile < profiles + count; profile++)
		for (size_t i = 0; i < profile->count; i++)
			if (profile->allocations[i].bytes_per_hour > 0)
				return true;
	return false;
}

static void take_running(struct mm_job *job, const struct mm_profiler_reply *reply, size_t count)
{
	struct mm_state *state = job->state;
	struct mm_profiles *profiles = &state->profiles;
	uint64_t need_bytes = job->profiler.need_bytes;
	bool is_at_peak = count > 0 && mm_profile_is_top(need_bytes, state->profiled_top_bytes);

	state->profiled_top_bytes = mm_max(state->profiled_top_bytes, need_bytes);
	job->profiler.cpu_ms = mm_min(reply->cpu_ms, LONGEST_PAUSE_MS);
	job->profiler.is_still = !is_growing(reply->profiles, count);
	for (size_t i = 0; is_at_peak && i < profiles->count; i++)
		profiles->list[i].is_at_peak = false;
	profiles->current.count = mm_min(count, MM_CURRENT_PROFILES);
	memcpy(profiles->current.list, reply->profiles,
	       profiles->current.count * sizeof(*reply->profiles));
	for (size_t i = 0; i < count; i++) {
		struct mm_profile profile = reply->profiles[i];

		profile.is_at_peak = is_at_peak;
		mm_profiles_keep(profiles, &profile);
	}
}

void mm_profile_take_replies(struct mm_job *job)
{
	const struct mm_profiler_reply *reply;
	size_t count;

	while ((reply = mm_profiler_receive(&job->profiler, &count))) {
		if (reply->topic == MM_PROFILE_RUNNING) {
			take_running(job, reply, count);
		} else if (reply->topic == MM_PROFILE_NOTHING) {
			job->profiler.needs_tick = true;
			job->next_tick_ms = 0;
		} else if (count > 0) {
			mm_profiles_keep(&job->state->profiles, reply->profiles);
			job->needs_save = true;
		}
	}
	if (!job->state || !job->state->profiles.are_wanted)
		return;
	job->state->profiles.have_gap |= !job->profiler.pid;
	if (!job->profiler.pid || !mm_job_has_running_step(job))
		job->state->profiles.current.count = 0;
}

bool mm_profile_is_pending(const struct mm_job *job)
{
	return job->profiler.unanswered > 0 || (job->profiler.needs_tick && mm_job_is_open(job));
}

void mm_profile_conclude_step(struct mm_job *job)
{
	/* One request is that of the step's end, which adds nothing. */
	job->state->profiles.have_gap |= job->profiler.unanswered > 1;
}
