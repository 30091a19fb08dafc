#include "monitor/state/job.h"

#include "core/interval.h"
#include "host/clock.h"
#include "monitor/detect/oom.h"
#include "monitor/detect/starvation.h"

#include <stdlib.h>
#include <string.h>

/* Not inotify: root has 128 instances by default, and a node may run more jobs than that. */
#define LIMIT_CHECK_MS 1000
#define STEPS_PER_TICK 2
/* Longer than the 2 s for which memory.stat can be out of date. */
#define SETTLING_MS 2500

bool mm_job_is_open(const struct mm_job *job)
{
	return job->state && job->state->meter.reader;
}

int mm_job_open(struct mm_job *job, struct mm_error *error)
{
	struct mm_state *state = job->state;

	state->meter.is_whole_job = true;
	state->meter.after_gap = true;
	if (mm_meter_open(&state->meter, state->enforcer.path,
			  state->started ? state->meter.origin_ms : mm_now_ms(), error) < 0)
		return -1;
	/* Steps that did not use the option may have been killed before. */
	if (!state->started)
		state->kills.accounted = state->kills.not_ours =
			mm_reader_count(state->meter.reader, false).oom_kills;
	if (!job->log.reader.job_cgroup)
		mm_kernel_log_open(&job->log, state->enforcer.path);
	mm_job_tick(job, MM_TICK_URGENT);
	return mm_job_is_open(job) ? 0 : mm_fail(error, "cannot read the job's cgroup");
}

struct mm_spec mm_job_spec_for(const struct mm_job *job, const struct mm_step *step)
{
	struct mm_spec spec = job->state->enforcer.spec;

	if (spec.by_default && step && step->has_spec) {
		spec.oom = MM_OOM_PROCESS;
		spec.signal = (struct mm_signal){ 0 };
	}
	return spec;
}

uint64_t mm_job_limit_hits(const struct mm_job *job)
{
	return job->events.high + job->events.max;
}

bool mm_job_has_running_step(const struct mm_job *job)
{
	for (const struct mm_step *step = job->steps; step; step = step->next)
		if (step->phase == MM_STEP_RUNNING)
			return true;
	return false;
}

void mm_job_mark_ended(struct mm_job *job)
{
	if (!job->state || job->state->record.end_time != MM_UNKNOWN)
		return;
	job->state->record.end_time = (uint64_t)time(NULL);
	job->changed = true;
}

void mm_job_read_step(struct mm_job *job, struct mm_step *step, bool with_tasks)
{
	mm_step_read(step, mm_job_limit_hits(job), with_tasks);
	mm_meter_share_spike(&step->meter, &job->state->meter);
}

/* While the job is still, so is each of its parts, and they cost no read. */
static void read_step(struct mm_job *job, struct mm_step *step)
{
	if (step->tasks_sampled_ms > job->state->meter.moved_ms + SETTLING_MS)
		mm_step_repeat(step);
	else
		mm_job_read_step(job, step, false);
	if (mm_enforcer_meet_high(&step->enforcer, &step->meter))
		mm_watch_note_high(job, step);
}

/* A few per tick, longest unread first, so that the cost does not grow with the steps. */
static void read_some_steps(struct mm_job *job, uint64_t now_ms, bool throttled)
{
	for (struct mm_step *step = job->steps; throttled && step; step = step->next)
		if (step->phase == MM_STEP_RUNNING && mm_enforcer_watches_high(&step->enforcer))
			read_step(job, step);
	for (int i = 0; i < STEPS_PER_TICK; i++) {
		struct mm_step *stalest = NULL;

		for (struct mm_step *step = job->steps; step; step = step->next)
			if (step->phase == MM_STEP_RUNNING &&
			    step->read_ms < (stalest ? stalest->read_ms : now_ms))
				stalest = step;
		if (stalest)
			read_step(job, stalest);
	}
}

static void check_limits(struct mm_job *job)
{
	struct mm_state *state = job->state;
	struct mm_error ignored;

	mm_enforcer_enforce(&state->enforcer, &state->meter, &ignored);
	for (struct mm_step *step = job->steps; step; step = step->next)
		if (step->phase == MM_STEP_RUNNING && step->enforcer.authority != MM_HANDS_OFF)
			mm_enforcer_enforce(&step->enforcer, &step->meter, &ignored);
}

/* Warn where it is due. Returns the wait after which it may be due somewhere else. */
static uint64_t warn(struct mm_job *job, uint64_t now_ms, uint64_t elapsed_ms)
{
	const struct mm_estimator *estimator = &job->state->meter.estimator;
	uint64_t mark_bytes;

	mm_watch_check(job, NULL);
	mark_bytes = mm_watch_mark(job, NULL);
	for (struct mm_step *step = job->steps; step; step = step->next) {
		uint64_t own_bytes = step->meter.estimator.resident_need_bytes;
		uint64_t step_mark_bytes;

		if (step->phase != MM_STEP_RUNNING || step->read_ms < now_ms)
			continue;
		mm_watch_check(job, step);
		mm_watch_check_tasks(job, step);
		step_mark_bytes = mm_watch_mark(job, step);
		if (step_mark_bytes != MM_UNLIMITED)
			mark_bytes =
				mm_min(mark_bytes, estimator->resident_need_bytes +
							   mm_sub_sat(step_mark_bytes, own_bytes));
	}
	return mm_interval_until_ms(estimator, mark_bytes, elapsed_ms);
}

static void lose_cgroup(struct mm_job *job)
{
	mm_meter_close(&job->state->meter);
	mm_job_mark_ended(job);
	job->over = true;
}

void mm_job_tick(struct mm_job *job, enum mm_tick tick)
{
	struct mm_state *state = job->state;
	uint64_t now_ms = mm_now_ms();
	uint64_t high_events = job->events.high;
	uint64_t warning_ms = MM_SLOW_TICK_MS;
	uint64_t elapsed_ms;
	bool throttled;

	job->next_tick_ms = now_ms + MM_SLOW_TICK_MS;
	if (!mm_job_is_open(job))
		return;
	elapsed_ms = mm_sub_sat(now_ms, state->meter.estimator.last.time_ms);
	if (mm_reader_events(state->meter.reader, &job->events) < 0 ||
	    mm_meter_read(&state->meter, mm_job_limit_hits(job),
			  tick == MM_TICK_ROUTINE &&
				  job->events.oom_kills <= state->kills.accounted) < 0) {
		lose_cgroup(job);
		return;
	}
	mm_file_use_add_sample(&state->file_use, &state->meter.estimator.last,
			       mm_meter_latest(&state->meter).time_ms);
	mm_climb_add(&state->watch.climb, mm_meter_latest(&state->meter));
	throttled = job->events.high > high_events;
	if (mm_enforcer_meet_high(&state->enforcer, &state->meter))
		mm_watch_note_high(job, NULL);
	read_some_steps(job, now_ms, throttled);
	if (!mm_kills_notice(job))
		warning_ms = warn(job, now_ms, elapsed_ms);
	mm_hold_review(job);
	if (mm_hold_is_on(&state->hold))
		warning_ms = MM_FAST_TICK_MS;
	mm_voice_speak(job);
	mm_census_take_if_due(job);
	if (now_ms >= state->starvation.last.time_ms + LIMIT_CHECK_MS)
		mm_cache_check(job);
	/* A launching step lowers memory.high again, and cannot call us while that throttles it. */
	if (throttled || now_ms >= job->next_check_ms) {
		job->next_check_ms = now_ms + LIMIT_CHECK_MS;
		check_limits(job);
		/* With no extern step to end it, a stray process would keep our own tree for ever.
		 */
		if (!job->steps && (job->base || !mm_reader_has_processes(state->meter.reader)))
			lose_cgroup(job);
	}
	job->interval_ms =
		mm_interval_next_ms(&state->meter.estimator, job->interval_ms, elapsed_ms);
	job->next_tick_ms = now_ms + mm_min(job->interval_ms, warning_ms);
}

int mm_job_snapshot(struct mm_job *job, struct mm_node_record *record)
{
	struct mm_state *state = job->state;
	uint64_t least_bytes = mm_enforcer_least_request_bytes(&state->enforcer, &state->meter);
	struct mm_file_need files;

	*record = state->record;
	record->steps = NULL;
	record->tasks = NULL;
	record->findings = NULL;
	record->traces = NULL;
	if (mm_node_record_reserve(record) < 0) {
		mm_node_record_release(record);
		return -1;
	}
	memcpy(record->steps, state->steps, record->step_count * sizeof(*record->steps));
	memcpy(record->tasks, state->tasks, record->task_count * sizeof(*record->tasks));
	memcpy(record->findings, state->findings,
	       record->finding_count * sizeof(*record->findings));
	memcpy(record->traces, state->traces, sizeof(state->traces));
	record->traces[0].timeline = state->meter.timeline;
	for (struct mm_step *step = job->steps; step; step = step->next)
		if (step->phase == MM_STEP_RUNNING)
			mm_step_enter(step, &state->meter.estimator.peak, record);
	record->node_list = *state->node_list ? strdup(state->node_list) : NULL;
	record->submission = state->is_lead ? malloc(sizeof(*record->submission)) : NULL;
	if (record->submission)
		*record->submission = state->submission;
	files = mm_file_need_of(&state->file_use, state->meter.estimator.peak.bytes);
	record->reused_file_bytes = files.reused_bytes;
	record->unexplained_read_bytes = files.unexplained_bytes;
	mm_shape_enter_address_space(&state->address_space, &state->file_use, record);
	record->steps_only = !state->has_spec;
	record->signalled |= state->signal_missed && record->job.node_count != 1;
	record->peak = state->meter.estimator.peak;
	record->limits = state->enforcer.planned;
	if (least_bytes > 0)
		record->least_request_bytes =
			mm_higher_known(record->least_request_bytes, least_bytes);
	record->saved_time = (uint64_t)time(NULL);
	record->settled = record->end_time != MM_UNKNOWN || !mm_job_has_running_step(job);
	return 0;
}
