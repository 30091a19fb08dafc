#include "monitor/check/warnings.h"

#include "monitor/act/inspect.h"
#include "monitor/act/notify.h"
#include "monitor/act/signal.h"
#include "monitor/detect/growth.h"
#include "monitor/sample/read.h"

static bool is_warned(const struct mm_near_limit_detector *detector)
{
	return detector->warned || detector->task_warned;
}

/* The job's signal is sent once for all the warnings that are in force together. */
static void rearm_signal(struct mm_job *job)
{
	struct mm_state *state = job->state;

	for (const struct mm_step *step = job->steps; step; step = step->next)
		if (step->phase == MM_STEP_RUNNING && is_warned(&step->near_limit))
			return;
	state->actions.signalled &= is_warned(&state->detectors.near_limit);
}

/* Returns the finding's index. */
static size_t warn(struct mm_job *job, struct mm_step *step, const struct mm_warning *warning)
{
	size_t index = mm_notify_add(job, &warning->finding, MM_PRINT_NOW);

	mm_signal_at_warning(job, step, &warning->signal, index);
	mm_step_flags_save(&job->state->step_flags, step);
	return index;
}

/* Returns the need at which the next warning of the step, or of the job if NULL, is due. */
static uint64_t check_limit(struct mm_job *job, struct mm_step *step)
{
	struct mm_state *state = job->state;
	struct mm_near_limit_detector *detector =
		step ? &step->near_limit : &state->detectors.near_limit;
	const struct mm_step_sample *sample = step ? &step->sample : NULL;
	struct mm_warning warning;

	if (mm_near_limit_rearm(detector, &state->sample, sample)) {
		if (step)
			step->signalled = false;
		mm_step_flags_save(&state->step_flags, step);
		rearm_signal(job);
	}
	if (mm_detect_near_limit(detector, &state->sample, sample, &warning)) {
		mm_read_ranks(&state->sample, sample);
		mm_growth_add_trend(&state->sample, sample, true, &warning.finding);
		mm_inspect_largest(job, sample ? sample->limits.path : state->sample.limits.path,
				   warn(job, step, &warning));
	}
	return mm_near_limit_threshold(detector, &state->sample, sample);
}

uint64_t mm_check_warnings(struct mm_job *job, uint64_t since_ms)
{
	const struct mm_job_sample *sample = &job->state->sample;
	uint64_t next_bytes = check_limit(job, NULL);

	for (struct mm_step_sample *step = sample->steps; step; step = step->next) {
		struct mm_warning warning;
		uint64_t threshold_bytes;
		uint64_t left_bytes;

		if (step->read_ms < since_ms)
			continue;
		threshold_bytes = check_limit(job, mm_step_of(step));
		if (mm_detect_task_near_limit(&mm_step_of(step)->near_limit, sample, step,
					      &warning))
			warn(job, mm_step_of(step), &warning);
		if (threshold_bytes == MM_UNLIMITED)
			continue;
		left_bytes = mm_sub_sat(threshold_bytes, step->meter.estimator.resident_need_bytes);
		next_bytes = mm_min(next_bytes,
				    sample->meter.estimator.resident_need_bytes + left_bytes);
	}
	return next_bytes;
}

void mm_check_high(struct mm_job *job, struct mm_step_sample *step)
{
	struct mm_job_sample *sample = &job->state->sample;
	const struct mm_meter *meter = mm_sample_meter(sample, step);
	struct mm_enforcer *limits = step ? &step->limits : &sample->limits;

	if (mm_enforce_high(limits, meter->reader, &meter->estimator)) {
		struct mm_finding finding = mm_near_limit_at_high(sample, step);

		mm_read_ranks(sample, step);
		mm_growth_add_trend(sample, step, false, &finding);
		/* Once it is lifted, the user has nothing to do. */
		mm_notify_add(job, &finding, limits->lifted ? MM_PRINT_NOW_IF_FULL : MM_PRINT_NOW);
		mm_step_flags_save(&job->state->step_flags, mm_step_of(step));
	}
}
