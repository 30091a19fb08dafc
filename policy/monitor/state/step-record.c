#include "monitor/state/step-record.h"

#include "core/text.h"

/* Until then, ranks may differ only in how far they have got with starting. */
#define START_UP_MS 60000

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

uint64_t mm_step_least_request_bytes(const struct mm_step_sample *step)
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
	bytes = mm_max((uint64_t)((double)mm_step_least_request_bytes(step) * times),
		       largest_task_times(step, step->task_limit.job_ratio));
	if (bytes > 0)
		record->least_request_bytes = mm_higher_known(record->least_request_bytes, bytes);
}

void mm_step_record_add(struct mm_step_sample *step, bool is_running, struct mm_peak *job_peak,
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
