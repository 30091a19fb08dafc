#include "monitor/state/snapshot.h"

#include "base/text.h"
#include "monitor/detect/growth.h"
#include "record/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define VIRTUAL_HEADROOM 1.15
/* A task starts as a copy of slurmstepd, whose size counts as its own. */
#define UNSEEN_RESIDENT_BYTES (16 * MM_MIB)

/* Until then, ranks may differ only in how far they have got with starting. */
#define START_UP_MS 60000

static void add_ranks(const struct mm_job_sample *job, struct mm_current *current)
{
	for (struct mm_rank_cursor at = { .step = job->steps }; mm_sample_next_rank(&at);)
		if (!at.step->has_one_task && at.rank != MM_UNKNOWN)
			mm_ranks_keep_largest(current->ranks, MM_CURRENT_RANKS,
					      at.step->record.step, at.rank,
					      mm_meter_need_bytes(at.meter));
}

static void add_commands(const struct mm_state *state, struct mm_node_record *record)
{
	struct mm_attribution copy = state->attribution;

	mm_attribution_conclude(&copy, mm_meter_latest(&state->sample.meter).time_ms,
				record->end_time != MM_UNKNOWN, record->peak.bytes);
	record->peak_elapsed_ms = copy.peak_ms;
	record->command_count = copy.count;
	memcpy(record->commands, copy.commands, copy.count * sizeof(*copy.commands));
}

/* The need may have fallen since the last scan. */
static void fit_to_need(struct mm_node_record *record)
{
	uint64_t total_bytes = 0;

	for (size_t i = 0; i < record->command_count; i++)
		total_bytes += record->commands[i].need_bytes;
	for (size_t i = 0; total_bytes > record->current.need_bytes && i < record->command_count;
	     i++)
		record->commands[i].need_bytes = mm_scale_down(
			record->commands[i].need_bytes, record->current.need_bytes, total_bytes);
}

void mm_snapshot_add_current(const struct mm_state *state, struct mm_node_record *record)
{
	const struct mm_job_sample *job = &state->sample;

	add_commands(state, record);
	record->current = MM_NO_CURRENT;
	if (record->end_time != MM_UNKNOWN)
		return;
	record->current.need_bytes = mm_min(mm_meter_need_bytes(&job->meter), record->peak.bytes);
	record->current.bytes_per_hour = mm_detect_growth_per_hour(job);
	add_ranks(job, &record->current);
	fit_to_need(record);
}

static bool is_starting_up(const struct mm_step_sample *step)
{
	uint64_t began_ms =
		step->meter.origin_ms + mm_timeline_at(&step->meter.timeline, 0).time_ms;

	return step->read_ms < began_ms + START_UP_MS;
}

static struct mm_task_record record_of(const struct mm_step_sample *step,
				       const struct mm_task_sample *task, bool is_running)
{
	struct mm_task_record record = { "",	     task->rank, MM_UNKNOWN,
					 MM_UNKNOWN, MM_UNKNOWN, MM_UNKNOWN };
	/* The step is sampled more often, so it is the better figure for its only task. */
	const struct mm_peak *peak = step->record.task_count > 1 ? &task->meter.estimator.peak :
								   &step->meter.estimator.peak;

	MM_COPY(record.step, step->record.step);
	if (!task->has_cgroup && step->record.task_count > 1)
		return record;
	record.peak_bytes = mm_min(peak->bytes, step->record.peak_bytes);
	if (peak->parts.spike_bytes <= peak->bytes / 4 && !(is_running && is_starting_up(step))) {
		struct mm_level level = mm_level_of(&peak->parts, 0);

		record.private_bytes = level.private_bytes - peak->parts.spike_bytes;
		record.shared_bytes = level.shared_bytes;
		record.kernel_bytes = level.kernel_bytes;
	}
	return record;
}

static uint64_t largest_task_times(const struct mm_step_sample *step, double ratio)
{
	uint64_t largest_bytes = 0;

	for (size_t i = 0; ratio > 0 && i < step->known_tasks; i++)
		largest_bytes = mm_max(largest_bytes, step->tasks[i].meter.estimator.peak.bytes);
	return (uint64_t)((double)largest_bytes * ratio);
}

uint64_t mm_snapshot_step_request_bytes(const struct mm_step_sample *step)
{
	return mm_max(largest_task_times(step, step->task_limit.request_ratio),
		      mm_enforcer_least_request_bytes(&step->limits, &step->meter.estimator.peak));
}

static void raise_least_request(const struct mm_step_sample *step, struct mm_node_record *record)
{
	double times = 1;
	uint64_t bytes;

	/* With memory per CPU or GPU, a step on some of them gets only that part of the job's. */
	if (!step->record.own_request && !step->task_limit.scales_with_job &&
	    step->record.request_bytes < record->request_bytes)
		times = (double)record->request_bytes / (double)step->record.request_bytes;
	/* The step's share and the job's are both of a request, so the tighter one decides. */
	bytes = mm_max((uint64_t)((double)mm_snapshot_step_request_bytes(step) * times),
		       largest_task_times(step, step->task_limit.job_ratio));
	if (bytes > 0)
		record->least_request_bytes = mm_higher_known(record->least_request_bytes, bytes);
}

void mm_snapshot_add_step(struct mm_step_sample *step, bool is_running, struct mm_peak *job_peak,
			  struct mm_node_record *record)
{
	mm_peak_reconcile(&step->meter.estimator.peak, job_peak);
	step->record.peak_bytes = step->meter.estimator.peak.bytes;
	step->record.limit_max_bytes = step->limits.planned.max_bytes;
	mm_node_record_add_step(record, &step->record);
	raise_least_request(step, record);
	for (size_t i = 0; i < step->known_tasks; i++) {
		const struct mm_task_sample *task = &step->tasks[i];
		struct mm_task_record entry = record_of(step, task, is_running);
		struct mm_trace trace = { .rank = task->rank, .timeline = task->meter.timeline };

		mm_node_record_add_task(record, &entry);
		MM_COPY(trace.step, step->record.step);
		if (task->has_cgroup)
			mm_node_record_add_trace(record, &trace);
	}
}

/* If the largest process came and went between two scans, its virtual size is not known. */
static void raise_floor_for_address_space(struct mm_node_record *record,
					  const struct mm_address_space *space,
					  const struct mm_file_use *use)
{
	double bytes = (double)space->top_virtual_bytes * VIRTUAL_HEADROOM * space->request_ratio;
	bool saw_largest = space->top_virtual_bytes > 0 &&
			   use->totals.largest_resident_bytes <=
				   space->top_resident_bytes / 10 * 11 + UNSEEN_RESIDENT_BYTES;

	if (space->request_ratio > 0)
		mm_node_record_raise_floor(
			record, saw_largest ? (uint64_t)fmin(bytes, 0x1p60) : MM_UNLIMITED,
			MM_FLOOR_VIRTUAL_SIZE);
}

static int copy_record(const struct mm_state *state, struct mm_node_record *record)
{
	*record = state->record;
	record->steps = NULL;
	record->tasks = NULL;
	record->findings = NULL;
	record->commands = NULL;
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
	record->profiles = state->profiles.are_wanted ? malloc(sizeof(*record->profiles)) : NULL;
	if (record->profiles)
		*record->profiles = state->profiles;
	record->node_list = *state->node_list ? strdup(state->node_list) : NULL;
	record->submission = state->launch.is_lead ? malloc(sizeof(*record->submission)) : NULL;
	if (record->submission)
		*record->submission = state->submission;
	return 0;
}

int mm_snapshot(struct mm_state *state, struct mm_node_record *record)
{
	struct mm_job_sample *job = &state->sample;
	struct mm_peak *peak = &job->meter.estimator.peak;
	uint64_t least_bytes = mm_enforcer_least_request_bytes(&job->limits, peak);
	struct mm_file_need files;

	if (copy_record(state, record) < 0)
		return -1;
	record->traces[0].timeline = job->meter.timeline;
	for (struct mm_step_sample *step = job->steps; step; step = step->next)
		mm_snapshot_add_step(step, true, peak, record);
	files = mm_file_need_of(&state->file_use, peak->bytes);
	record->reused_file_bytes = files.reused_bytes;
	record->unexplained_read_bytes = files.unexplained_bytes;
	raise_floor_for_address_space(record, &state->address_space, &state->file_use);
	record->steps_only = !job->has_spec;
	record->signalled |= state->actions.signal_missed && record->job.node_count != 1;
	record->peak = *peak;
	record->limits = job->limits.planned;
	mm_snapshot_add_current(state, record);
	if (least_bytes > 0)
		record->least_request_bytes =
			mm_higher_known(record->least_request_bytes, least_bytes);
	record->saved_time = (uint64_t)time(NULL);
	record->has_session = state->launch.has_session && record->end_time == MM_UNKNOWN;
	record->settled = record->end_time != MM_UNKNOWN || !(job->steps || record->has_session);
	return 0;
}

void mm_snapshot_advise(struct mm_state *state, struct mm_finding *finding)
{
	struct mm_job_advice advice;
	struct mm_node_record record;

	if (mm_snapshot(state, &record) < 0)
		return;
	if (mm_finding_is(finding, MM_OOM)) {
		mm_node_record_add_finding(&record, finding);
		record.ran_out = true;
		record.node_oom_kills = 0;
	}
	advice = mm_job_record_of(&record).advice;
	MM_COPY(finding->remedy.option, mm_advice_option(advice.form, advice.unit_bytes).text);
	mm_node_record_release(&record);
}
