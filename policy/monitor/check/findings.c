#include "monitor/check/findings.h"

#include "base/text.h"
#include "host/processes.h"
#include "monitor/act/inspect.h"
#include "monitor/act/notify.h"
#include "monitor/act/signal.h"
#include "monitor/check/profile.h"
#include "monitor/check/take-back.h"
#include "monitor/detect/growth.h"
#include "monitor/retry/retry.h"
#include "monitor/sample/read.h"
#include "monitor/state/snapshot.h"

void mm_check_growth(struct mm_job *job, const struct mm_step_sample *step,
		     enum mm_growth_trigger occasion)
{
	const struct mm_state *state = job->state;
	struct mm_finding growth;

	if (!mm_detect_growth(&state->sample, step, &state->record, occasion, &growth))
		return;
	if (!state->profiles.are_wanted && growth.private_bytes >= growth.bytes / 2)
		MM_APPEND(growth.text, "; add profile=heap to see why");
	mm_notify_add(job, &growth,
		      occasion == MM_AT_CLEAN_END ? MM_PRINT_AT_END : MM_PRINT_NOW_IF_FULL);
}

static size_t list_kill(struct mm_job *job, struct mm_oom *oom)
{
	struct mm_state *state = job->state;
	bool has_new_cause = *oom->finding.remedy.kind;
	size_t index;

	/* If the attempt is stopped, the retry chooses the size. */
	if (has_new_cause && !state->record.stopped)
		mm_snapshot_advise(state, &oom->finding);
	index = mm_notify_add(job, &oom->finding, MM_PRINT_NOW);
	if (has_new_cause && oom->outgrew)
		mm_check_growth(job, oom->step, MM_AT_WARNING_OR_KILL);
	return index;
}

/* One finding counts all later kills. It is printed again at 10, 100, 1000 and so on. */
static size_t count_kill(struct mm_job *job, const struct mm_oom *oom)
{
	struct mm_state *state = job->state;
	size_t *index = &state->actions.kill_count_index;
	uint64_t kills = state->detectors.oom.kills;
	uint64_t power = 10;

	if (kills == MM_MAX_OOM_FINDINGS)
		*index = mm_notify_add(job, &oom->finding, MM_PRINT_NOW);
	MM_COPY(state->findings[*index].text, oom->finding.text);
	while (power < kills)
		power *= 10;
	if (power == kills)
		mm_notify_amend(job, *index)->printed = false;
	return *index;
}

static void handle_kill(const struct mm_kill *kill, void *data)
{
	struct mm_job *job = data;
	struct mm_state *state = job->state;
	struct mm_step *step = mm_step_of(kill->step);
	struct mm_oom oom;
	size_t index;

	if (mm_take_back_explains_kill(job, kill))
		return;
	if (mm_oom_lists_next(&state->detectors.oom))
		mm_read_ranks(&state->sample, NULL);
	mm_detect_oom(&state->detectors.oom, &state->sample, &state->attribution, kill, &oom);
	mm_retry_note_kill(job, step, &oom.bound);
	if (kill->logged && kill->logged->victim.pid != 0)
		mm_attribution_add_kill(&state->attribution, &kill->logged->victim);
	mm_profile_kill(job, kill, &oom.finding);
	state->record.outgrew_share |= mm_bound_grows(&oom.bound);
	if (step)
		step->outgrew |= oom.outgrew;
	index = oom.is_listed ? list_kill(job, &oom) : count_kill(job, &oom);
	mm_cancel_step_at_kill(job, step, index);
	mm_retry_cancel_or_defer(job, index);
	mm_step_flags_save(&state->step_flags, step);
}

static void record_counts(struct mm_job *job)
{
	struct mm_state *state = job->state;
	const struct mm_kill_count *count = &state->sample.kills;
	struct mm_node_record *record = &state->record;
	uint64_t kills = mm_sub_sat(count->events.oom_kills, count->counted_twice);

	/* The processes that we had the kernel take along did not run out of memory. */
	if (state->record.stopped)
		kills = mm_min(kills, state->earlier_kills + state->detectors.oom.kills);
	job->needs_save |= kills != record->oom_kills;
	record->oom_kills = kills;
	record->node_oom_kills =
		state->detectors.oom.outgrew ? 0 : mm_sub_sat(kills, state->earlier_kills);
	record->ran_out = (count->events.oom > 0 && !*record->taken_back) || kills > 0;
}

bool mm_check_kills(struct mm_job *job)
{
	struct mm_state *state = job->state;
	uint64_t kills_before = state->detectors.oom.kills;

	mm_kills_read(&job->kernel_log, &state->sample, handle_kill, job);
	record_counts(job);
	return state->detectors.oom.kills > kills_before;
}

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

static void report_starvation(struct mm_job *job)
{
	struct mm_state *state = job->state;
	struct mm_finding finding;

	mm_read_step_limit_hits(&state->sample);
	finding = mm_starvation_finding(&state->detectors.starvation, &state->sample);
	mm_snapshot_advise(state, &finding);
	mm_notify_add(job, &finding, MM_PRINT_NOW);
}

static void record_verdict(struct mm_job *job)
{
	const struct mm_starvation *evidence = &job->state->detectors.starvation.evidence;
	struct mm_node_record *record = &job->state->record;
	bool rereads = evidence->verdict != MM_NOT_STARVED;

	job->needs_save |= record->rereads != rereads;
	record->rereads = rereads;
	if (evidence->verdict == MM_STARVED && record->files_bytes == MM_UNKNOWN) {
		record->files_bytes = evidence->files_bytes;
		report_starvation(job);
	}
}

static bool find_open_files(const struct mm_scan *scan, struct mm_processes *processes, void *held)
{
	(void)scan;
	*(struct mm_held_files *)held = mm_held_files_find(processes->list, processes->count);
	return true;
}

static void add_open_files(const struct mm_scan *scan, const void *held)
{
	struct mm_job *job = scan->job;
	struct mm_starvation *evidence = &job->state->detectors.starvation.evidence;

	if (held)
		mm_starvation_note_files(evidence, *(const struct mm_held_files *)held);
	else
		evidence->has_scanned_files = true;
	record_verdict(job);
}

void mm_check_cache(struct mm_job *job, uint64_t now_ms)
{
	static const struct mm_scan_kind open_files = { .purpose = "open files",
							.as_owner = true,
							.result_size = sizeof(struct mm_held_files),
							.read = find_open_files,
							.take = add_open_files };
	struct mm_state *state = job->state;

	/* An ended job holds no files, which would pass for evidence and change its advice. */
	if (state->launch.final_step_has_ended ||
	    !mm_starvation_is_due(&state->detectors.starvation, now_ms))
		return;
	mm_read_pressure(&state->sample);
	if (mm_detect_starvation(&state->detectors.starvation, &state->sample,
				 mm_scan_is_safe(job)))
		mm_scan_start((struct mm_scan){ .kind = &open_files, .job = job });
	record_verdict(job);
}
