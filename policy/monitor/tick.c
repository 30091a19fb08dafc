#include "monitor/tick.h"

#include "cgroup/members.h"
#include "clock.h"
#include "measure/peak.h"
#include "monitor/act/notify.h"
#include "monitor/borrow/lender.h"
#include "monitor/check/findings.h"
#include "monitor/check/processes.h"
#include "monitor/check/profile.h"
#include "monitor/check/take-back.h"
#include "monitor/sample/read.h"
#include "monitor/save/quick-end.h"

/* Not inotify: root has 128 instances by default, and a node may run more jobs than that. */
#define ENFORCE_INTERVAL_MS 1000
#define STEPS_PER_TICK 2
/* After the job, while a slow store or slurmctld keeps the monitor waiting. */
#define IDLE_TICK_MS 500

int mm_tick_first(struct mm_job *job, struct mm_error *error)
{
	struct mm_state *state = job->state;
	struct mm_job_sample *sample = &state->sample;

	sample->meter.is_whole_job = true;
	sample->meter.after_gap = true;
	if (mm_meter_open(&sample->meter, sample->limits.path,
			  state->started ? sample->meter.origin_ms : mm_now_ms(), error) < 0)
		return -1;
	/* Steps that did not use the option may have been killed before. */
	if (!state->started)
		sample->kills.handled = state->earlier_kills =
			mm_reader_count(sample->meter.reader, false).oom_kills;
	if (!job->kernel_log.reader.job_cgroup)
		mm_kills_open_log(&job->kernel_log, sample->limits.path);
	mm_tick(job, MM_TICK_URGENT);
	return mm_job_is_open(job) ? 0 : mm_fail(error, "cannot read the job's cgroup");
}

static void record_sample(struct mm_state *state)
{
	const struct mm_meter *meter = &state->sample.meter;
	const struct mm_sample *last = &meter->estimator.last;

	mm_file_use_add_sample(&state->file_use, last, mm_meter_latest(meter).time_ms);
	if (last->hugetlb_bytes > mm_known_or(state->record.hugetlb_bytes, 0)) {
		state->record.hugetlb_bytes = last->hugetlb_bytes;
		state->record.hugetlb_counted = true;
	}
}

static void sample_step(struct mm_job *job, struct mm_step_sample *step)
{
	mm_read_step_if_changed(&job->state->sample, step);
	mm_check_high(job, step);
}

/* Only a few in each tick, so that the cost does not grow with the number of steps. */
static void sample_some_steps(struct mm_job *job, uint64_t now_ms, bool throttled)
{
	const struct mm_job_sample *sample = &job->state->sample;
	struct mm_step_sample *step;

	for (step = sample->steps; throttled && step; step = step->next)
		if (mm_enforcer_watches_high(&step->limits))
			sample_step(job, step);
	for (int i = 0; i < STEPS_PER_TICK && (step = mm_read_stalest_step(sample, now_ms)); i++)
		sample_step(job, step);
}

/* Slurm may be removing a cgroup that is empty. */
static bool enforces(struct mm_enforcer *limits, const struct mm_meter *meter,
		     struct mm_error *error)
{
	return mm_enforce(limits, meter->reader, &meter->estimator, error) == 0 || !meter->reader ||
	       !mm_reader_has_processes(meter->reader);
}

static void enforce_limits(struct mm_job *job)
{
	struct mm_job_sample *sample = &job->state->sample;
	struct mm_error error;
	bool fails = !enforces(&sample->limits, &sample->meter, &error);

	for (struct mm_step_sample *step = sample->steps; step; step = step->next)
		if (step->limits.mode != MM_ENFORCE_NOTHING)
			fails |= !enforces(&step->limits, &step->meter, &error);
	if (fails && !job->fails_to_enforce)
		mm_log(MM_LOG_WARNING, "%s; trying again each second", error.text);
	job->fails_to_enforce = fails;
}

/* Our own tree has no extern step to end it, so a stray process must not keep it alive. */
static bool is_abandoned(const struct mm_job *job)
{
	return !job->steps &&
	       (job->base || !mm_reader_has_processes(job->state->sample.meter.reader));
}

static void close_job(struct mm_job *job)
{
	mm_lender_resign(&job->lender);
	mm_meter_close(&job->state->sample.meter);
	mm_job_mark_ended(job);
	job->over = true;
}

/* Once the summary and the token state the peak, Slurm's own clean-up must not raise it. */
static bool has_final_peak(const struct mm_job *job)
{
	return job->state->launch.final_step_has_ended && !mm_job_has_running_step(job) &&
	       job->state->record.end_time != MM_UNKNOWN;
}

/* Other nodes must not take this one's record as final while an ssh session uses memory here. */
static void check_sessions(struct mm_job *job, bool usage_has_changed)
{
	struct mm_launch *launch = &job->state->launch;
	bool had_session = launch->has_session;

	if (mm_job_has_running_step(job) || launch->has_final_step || launch->is_lead)
		launch->has_session = false;
	else if (had_session || usage_has_changed)
		launch->has_session = mm_cgroup_has_session(job->state->sample.limits.path);
	job->needs_save |= launch->has_session != had_session;
}

/* Returns the longest wait after which a check may have something to do. */
static uint64_t run_checks(struct mm_job *job, enum mm_tick tick, uint64_t now_ms,
			   uint64_t elapsed_ms)
{
	struct mm_state *state = job->state;
	uint64_t wait_ms = MM_SLOW_TICK_MS;

	/* Slurm kills what outlives the script anyway, and the summary has given its count. */
	if (!state->launch.final_step_has_ended && !mm_check_kills(job))
		wait_ms = mm_interval_until_ms(&state->sample.meter.estimator,
					       mm_check_warnings(job, now_ms), elapsed_ms);
	wait_ms = mm_min(wait_ms, mm_check_loan(job, elapsed_ms));
	mm_defer_review(job);
	if (mm_defer_is_on(&state->deferral))
		wait_ms = MM_FAST_TICK_MS;
	mm_notify_flush(job);
	mm_check_processes(job, tick == MM_TICK_ROUTINE);
	mm_check_profile(job);
	mm_check_cache(job, now_ms);
	if (tick == MM_TICK_ROUTINE)
		mm_quick_end_watch(job);
	return wait_ms;
}

void mm_tick(struct mm_job *job, enum mm_tick tick)
{
	uint64_t now_ms = mm_now_ms();
	struct mm_job_sample *sample;
	struct mm_peak peak;
	uint64_t usage_bytes;
	uint64_t high_events;
	uint64_t elapsed_ms;
	uint64_t wait_ms;
	bool throttled;

	job->next_tick_ms = now_ms + (job->over && !job->steps ? IDLE_TICK_MS : MM_SLOW_TICK_MS);
	if (!mm_job_is_open(job))
		return;
	sample = &job->state->sample;
	high_events = sample->kills.events.high;
	elapsed_ms = mm_sub_sat(now_ms, sample->meter.estimator.last.time_ms);
	peak = sample->meter.estimator.peak;
	usage_bytes = sample->meter.estimator.last.usage_after_bytes;
	if (mm_read_job(sample, tick == MM_TICK_ROUTINE) < 0) {
		close_job(job);
		return;
	}
	if (has_final_peak(job))
		sample->meter.estimator.peak = peak;
	throttled = sample->kills.events.high > high_events;
	record_sample(job->state);
	check_sessions(job, sample->meter.estimator.last.usage_after_bytes != usage_bytes);
	mm_check_high(job, NULL);
	sample_some_steps(job, now_ms, throttled);
	if (!has_final_peak(job))
		mm_commands_take_sample(job->state);
	wait_ms = run_checks(job, tick, now_ms, elapsed_ms);
	/* Slurm lowers memory.high at each launch, and may be throttled before it calls us. */
	if (throttled || now_ms >= job->next_enforce_ms) {
		job->next_enforce_ms = now_ms + ENFORCE_INTERVAL_MS;
		enforce_limits(job);
		if (is_abandoned(job))
			close_job(job);
	}
	job->interval_ms =
		mm_interval_next_ms(&sample->meter.estimator, job->interval_ms, elapsed_ms);
	job->next_tick_ms = now_ms + mm_min(job->interval_ms, wait_ms);
}
